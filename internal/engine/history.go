package engine

import (
	"errors"
	"time"

	"shoal/internal/history"
)

// HistorySettings bound a graph's history. It needs an engine from [Open].
type HistorySettings struct {
	On bool
	// MaxAge is in stream time. Zero sets no limit.
	MaxAge   time.Duration
	MaxBytes int64
}

// HistoryCommit is what a commit holds of history.
type HistoryCommit = history.Past

func defaultHistory() HistorySettings {
	return HistorySettings{MaxAge: 30 * 24 * time.Hour, MaxBytes: 32 << 20}
}

func (s HistorySettings) enabled() bool { return s.On }

func (s HistorySettings) validate(Settings) error {
	if s.MaxBytes < 0 {
		return errors.New("--history-size must not be negative")
	}
	return nil
}

func newHistory(*Engine) layer { return baseLayer{} }
