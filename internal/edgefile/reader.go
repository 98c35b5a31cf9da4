package edgefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"shoal/internal/event"
	"shoal/internal/input"
	"shoal/internal/output"
)

// Reader reads the records of a JSON Lines file or an edge list one at a time.
type Reader struct {
	lines   *lines
	options Options
	decoder *input.Decoder
	table   *edgeTable // nil for JSON Lines
	events  []event.Event
	summary Summary
	latest  int64 // the greatest time so far
	atEnd   bool
}

// Open opens a file, or standard input for "-", and works out its layout. Reading stops when ctx ends.
func Open(ctx context.Context, path string, o Options) (*Reader, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	l, err := openLines(ctx, path, o.Encoding)
	if err != nil {
		return nil, err
	}
	r, err := readerOf(ctx, l, o)
	if err != nil {
		l.close()
		return nil, fmt.Errorf("%s: %w", l.name, err)
	}
	return r, nil
}

func readerOf(ctx context.Context, l *lines, o Options) (*Reader, error) {
	isJSON, err := o.Map != "" || o.Preset != "", error(nil)
	if !isJSON {
		isJSON, err = l.holdsJSON()
	}
	switch {
	case err != nil:
		return nil, err
	case isJSON && (len(o.Columns) > 0 || o.Bipartite == "true"):
		return nil, errors.New("--columns and --bipartite are for tables; JSON records are read with --field, --preset or --map")
	case isJSON:
		decoder, err := input.NewDecoder(o.Options)
		return &Reader{lines: l, options: o, decoder: decoder}, err
	}
	if err := adviseIfInDoubt(ctx, l, o); err != nil {
		return nil, err
	}
	return tableReader(l, o)
}

func tableReader(l *lines, o Options) (*Reader, error) {
	decoder, err := input.NewDecoder(o.Options)
	if err != nil {
		return nil, err
	}
	t, err := openTable(l, edgeSchema, &o)
	if err != nil {
		return nil, err
	}
	return &Reader{lines: l, options: o, decoder: decoder, table: newEdgeTable(t, &decoder.Builder)}, nil
}

// Close releases the file.
func (r *Reader) Close() { r.lines.close() }

// Name returns the path, or "standard input".
func (r *Reader) Name() string { return r.lines.name }

// Layout says how the file is being read, for people.
func (r *Reader) Layout() string {
	if r.table == nil {
		return "JSON Lines"
	}
	return r.table.describe()
}

// Line returns the number of the line on which the last record began.
func (r *Reader) Line() int {
	if r.table == nil {
		return r.lines.number
	}
	return r.table.start
}

// Skipped returns running counts.
func (r *Reader) Skipped() input.Skips { return r.decoder.Skipped() }

// Notes lists, for people, what may have been misread so far.
func (r *Reader) Notes() []string {
	if r.table == nil {
		return nil
	}
	return r.table.otherReadings(r.atEnd)
}

// Next returns the next record's unstamped events, which are valid until the following
// call, or io.EOF after the last. After an *input.Rejection it can go on.
func (r *Reader) Next(ctx context.Context) (_ []event.Event, err error) {
	r.events = r.events[:0]
	if r.table != nil {
		if err = r.table.nextRow(); err == nil {
			r.events, err = r.table.build(r.events)
		}
	} else {
		var line []byte
		if line, err = r.lines.nextJSON(); err == nil {
			r.events, err = r.decoder.DecodeLine(ctx, line, r.events)
		}
	}
	s := &r.summary
	if err != nil && errors.Is(err, io.EOF) {
		r.atEnd = true
		if r.table != nil && s.Records < r.table.entries {
			err = fmt.Errorf("the file is cut short: it has %d of the %d entries that its size line gives", s.Records, r.table.entries)
		}
		return nil, err
	}
	s.Records++
	s.Events += int64(len(r.events))
	if s.firstEdge == "" && len(r.events) > 0 && (r.events[0].Dst != nil || r.events[0].Object != nil) {
		description := event.AppendDescription(nil, event.FirstRecord(r.events))
		s.firstEdge, s.firstLine = strings.TrimPrefix(string(description), "add "), r.Line()
	}
	r.fillTimes()
	return r.events, err
}

// fillTimes puts a record without a time just after all that came before it.
func (r *Reader) fillTimes() {
	for i := range r.events {
		switch e := &r.events[i]; {
		case e.Time != event.NoTime:
			r.summary.Timed, r.latest = true, max(r.latest, e.Time)
		case r.summary.Timed || !r.options.KeepUntimed:
			if !e.Continues {
				r.latest++
			}
			e.Time = r.latest
		}
	}
}

// Read hands each record's unstamped events to yield. They are valid during the call.
func Read(ctx context.Context, path string, o Options, yield func([]event.Event) error) (Summary, error) {
	r, err := Open(ctx, path, o)
	if err != nil {
		return Summary{}, err
	}
	defer r.Close()
	for !r.atEnd {
		switch events, err := r.Next(ctx); {
		case (err != nil || r.summary.Records%64 == 0) && ctx.Err() != nil:
			return Summary{}, ctx.Err()
		case err != nil:
			if err := r.passOver(ctx, err); err != nil {
				return Summary{}, fmt.Errorf("%s: %w", r.Name(), err)
			}
		case len(events) > 0:
			if err := yield(events); err != nil {
				return Summary{}, err
			}
		}
	}
	s := r.summary
	s.Skips, s.layout, s.notes = r.Skipped(), r.Layout(), r.Notes()
	if t := r.table; t != nil {
		s.passedOver = t.passedOver
		for i, name := range t.names {
			if name != "" && !slices.Contains(t.columns[:], i) {
				s.ignored = append(s.ignored, output.Excerpt(name))
			}
		}
	}
	if s.Events == 0 && s.Unmapped+s.future.count+s.bad.count > 0 {
		return s, fmt.Errorf("%s: %s; 'shoal check' shows what each record gives", r.Name(), s)
	}
	return s, nil
}

// passOver counts an error that the reading may go on after, and returns any other.
func (r *Reader) passOver(ctx context.Context, err error) error {
	rejection, rejected := errors.AsType[*input.Rejection](err)
	switch {
	case errors.Is(err, io.EOF):
	case !rejected:
		return err
	case rejection.Reason == input.ReasonFuture:
		r.summary.future.add(r.Line(), err)
	case r.options.SkipBadLines:
		r.summary.bad.add(r.Line(), err)
	default:
		err = atLine(r.Line(), err)
		// Skipping is no remedy for a table whose first rows are all bad.
		if r.table != nil && r.summary.Records == 1 {
			if _, next := r.Next(ctx); next != nil {
				return err
			}
		}
		return fmt.Errorf("%w (--skip-bad-lines passes over such lines)", err)
	}
	return nil
}
