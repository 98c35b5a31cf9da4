package engine

import (
	"errors"
	"time"

	"shoal/internal/event"
)

// LifecycleSettings say which births, merges, splits and deaths are announced.
type LifecycleSettings struct {
	On bool
	// MinSize is the least size of a community.
	MinSize int
	// Lasting is how long a change must last, in stream time. Zero derives it from the window.
	Lasting time.Duration
}

// LifecycleCommit is what a commit holds of lifecycle.
type LifecycleCommit struct {
	// Events are those since the last commit, and Seq is that of the last so far.
	Events []event.Lifecycle
	Seq    uint64
}

func defaultLifecycle() LifecycleSettings { return LifecycleSettings{MinSize: 20} }

func (s LifecycleSettings) enabled() bool { return s.On }

func (s LifecycleSettings) validate(Settings) error {
	if s.On && s.MinSize < 4 {
		return errors.New("--lifecycle-min-size must be at least 4")
	}
	return nil
}

func newLifecycle(*Engine) layer { return baseLayer{} }

// TakeLifecycle returns the lifecycle events since the last call, for an engine that is never saved.
func (e *Engine) TakeLifecycle() []event.Lifecycle { return nil }
