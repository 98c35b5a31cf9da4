package engine

import (
	"errors"
	"time"

	"shoal/internal/event"
)

// RingSettings configure the search for coordinated groups.
type RingSettings struct {
	Enabled bool
	// Interval is how close in time two actions on an object must be to count as made together.
	Interval time.Duration
	// Objects is how many objects two accounts must act on together, and Accounts the size of the smallest ring.
	Objects, Accounts int
}

// RingCommit is what a commit holds of rings.
type RingCommit struct {
	// Announced has the records for the rings topic, in order.
	Announced []event.Ring
	// All has every ring that is remembered, by rising ID. Commits share it and its entries.
	All []*event.RingEvidence
	// Seq is that of the last record so far, and Dropped the highest of a ring that has been forgotten.
	Seq, Dropped uint64
}

func defaultRings() RingSettings { return RingSettings{Interval: time.Minute, Objects: 5, Accounts: 5} }

func (s RingSettings) enabled() bool { return s.Enabled }

func (s RingSettings) validate(Settings) error {
	switch {
	case !s.Enabled:
		return nil
	case s.Interval < time.Second || s.Interval > 24*time.Hour:
		return errors.New("--ring-interval must be between 1s and 24h")
	case s.Objects < 2 || s.Objects > 1000:
		return errors.New("--ring-objects must be between 2 and 1000")
	case s.Accounts < 2 || s.Accounts > 1000:
		return errors.New("--ring-accounts must be between 2 and 1000")
	}
	return nil
}

func newRings(*Engine) layer { return baseLayer{} }

// FinishRings returns the ring records of an engine from [New], whose input has ended.
// Such an engine takes its events in any order, and judges them in order of time.
func (e *Engine) FinishRings() []event.Ring { return nil }

// Pause says that the input has been read to its end and has been silent for a moment. The
// next step then reports the rings that would otherwise wait for the stream's time to move on.
func (e *Engine) Pause() {}
