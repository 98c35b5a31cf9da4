package input

import (
	"context"
	"errors"
	"fmt"
	"io"

	"shoal/internal/event"
)

const (
	batchEvents  = 4096
	batchBytes   = 1 << 20
	batchesAhead = 4
)

// batch is some events and the bytes that they point into.
type batch struct {
	events []event.Event
	arena  []byte
}

// ReadFile hands a file's unstamped events to yield, in batches that never cut
// a record and are valid during the call. It parses ahead on another goroutine.
// Everything above a bad line is yielded before that line's error is returned.
func ReadFile(ctx context.Context, path string, o Options, yield func([]event.Event) error) (Summary, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := &parser{full: make(chan batch, batchesAhead), free: make(chan batch, batchesAhead+2)}
	go func() {
		defer close(p.full)
		p.err = p.run(ctx, path, o)
	}()
	for {
		select {
		case b, more := <-p.full:
			if !more {
				return p.summary, p.err
			}
			if err := yield(b.events); err != nil {
				return Summary{}, err
			}
			p.free <- b
		case <-ctx.Done(): // the parser may be waiting on a pipe, so it is left to end by itself
			return Summary{}, ctx.Err()
		}
	}
}

// parser is the goroutine of ReadFile.
type parser struct {
	full, free chan batch
	summary    Summary
	err        error

	file   *File
	events []event.Event
}

func (p *parser) run(ctx context.Context, path string, o Options) (err error) {
	if p.file, err = Open(path, o); err != nil {
		return err
	}
	defer p.file.Close()
	// A slow pipe's events must not wait for their batch to fill.
	p.file.lines.beforeWait = func() { p.flush(ctx) }
	err = p.parse(ctx, o.SkipBadLines)
	p.flush(ctx)
	s := &p.summary
	s.Timed, s.Skips, s.Doubts = p.file.timed, p.file.Skipped(), p.file.Doubts()
	if p.file.table != nil {
		s.Ignored = p.file.table.ignored()
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("%s: %w", p.file.lines.name, err)
	case s.Events == 0 && s.Unmapped+s.Future+s.Bad > 0:
		return fmt.Errorf("%s: %s; 'shoal check' shows what each record gives", p.file.lines.name, s)
	}
	return nil
}

func (p *parser) parse(ctx context.Context, skipBad bool) error {
	for {
		err := p.file.advance()
		if err == nil {
			p.events, err = p.file.build(ctx, p.events)
		}
		if err != nil {
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err = p.summary.excuse(p.file.Line(), err, skipBad); err != nil {
				return err
			}
		}
		p.summary.Records++
		if len(p.events) >= batchEvents || len(p.file.decoder.arena) >= batchBytes {
			if p.flush(ctx); ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
}

// flush hands on the events so far, and takes a used batch to fill next.
func (p *parser) flush(ctx context.Context) {
	arena := &p.file.decoder.arena
	if len(p.events) == 0 {
		*arena = (*arena)[:0]
		return
	}
	p.summary.Events += int64(len(p.events))
	select {
	case p.full <- batch{p.events, *arena}:
	case <-ctx.Done():
	}
	var next batch
	select {
	case next = <-p.free:
	default:
		next = batch{make([]event.Event, 0, batchEvents), make([]byte, 0, cap(*arena))}
	}
	p.events, *arena = next.events[:0], next.arena[:0]
}
