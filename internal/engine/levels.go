package engine

// LevelSettings configure the layer of levels.
type LevelSettings struct{}

// LevelCommit is what a commit holds of levels.
type LevelCommit struct{}

func defaultLevels() LevelSettings { return LevelSettings{} }

func (LevelSettings) enabled() bool { return false }

func (LevelSettings) validate(Settings) error { return nil }

func newLevels(*Engine) layer { return baseLayer{} }
