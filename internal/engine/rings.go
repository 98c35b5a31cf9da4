package engine

// RingSettings configure the layer of rings.
type RingSettings struct{}

// RingCommit is what a commit holds of rings.
type RingCommit struct{}

func defaultRings() RingSettings { return RingSettings{} }

func (RingSettings) enabled() bool { return false }

func (RingSettings) validate(Settings) error { return nil }

func newRings(*Engine) layer { return baseLayer{} }
