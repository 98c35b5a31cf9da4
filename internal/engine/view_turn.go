package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// turn is the right to touch an engine and its view. It is a channel and not
// a mutex because it must pass in order of arrival, and a wait must be cancellable.
type turn struct {
	token   chan struct{}
	waiting atomic.Int32
	// working is set while the engine's owner has the turn or wants it.
	working atomic.Bool
}

func (t *turn) take(ctx context.Context) error {
	t.waiting.Add(1)
	defer t.waiting.Add(-1)
	select {
	case t.token <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *turn) give() { <-t.token }

// work runs a call of the engine's owner.
func (t *turn) work(call func()) {
	t.working.Store(true)
	t.token <- struct{}{}
	call()
	t.working.Store(false)
	t.give()
}

// yield lets those who are waiting go first.
func (t *turn) yield() {
	if t.waiting.Load() > 0 {
		t.give()
		t.token <- struct{}{}
	}
}

const (
	// laneShare is the part of a busy engine's time that one lane may take.
	laneShare = 0.03
	// laneMemory is how long a lane may save up its share.
	laneMemory = 2 * time.Second
)

// lane paces one kind of reader, so that no number of them starves the engine.
// Time taken from an idle engine is free.
type lane struct {
	places chan struct{}

	mu      sync.Mutex
	readyAt time.Time
}

// run calls read with the turn.
func (l *lane) run(ctx context.Context, t *turn, read func()) error {
	select {
	case l.places <- struct{}{}:
		defer func() { <-l.places }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if rest := l.charge(0); rest > 0 {
		select {
		case <-time.After(rest):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if err := t.take(ctx); err != nil {
		return err
	}
	defer t.give()
	start := time.Now()
	read()
	if t.working.Load() {
		l.charge(time.Since(start))
	}
	return nil
}

// charge books time taken from the engine, and returns how long the lane must rest.
func (l *lane) charge(taken time.Duration) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if earliest := now.Add(-laneMemory); l.readyAt.Before(earliest) {
		l.readyAt = earliest
	}
	l.readyAt = l.readyAt.Add(time.Duration(float64(taken) / laneShare))
	return l.readyAt.Sub(now)
}
