package engine

// HistorySettings configure the layer of history.
type HistorySettings struct{}

// HistoryCommit is what a commit holds of history.
type HistoryCommit struct{}

func defaultHistory() HistorySettings { return HistorySettings{} }

func (HistorySettings) enabled() bool { return false }

func (HistorySettings) validate(Settings) error { return nil }

func newHistory(*Engine) layer { return baseLayer{} }
