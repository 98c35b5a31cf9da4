package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"shoal/internal/event"
)

// File reads the records of a JSON Lines file or an edge list one at a time.
type File struct {
	lines   *lines
	decoder *Decoder
	table   *edgeTable // nil for JSON Lines
	record  Record
	rows    int64 // of the table so far

	keepUntimed bool
	timed       bool
	latest      int64
}

// Open opens a file, or standard input for "-", and works out its layout.
func Open(path string, o Options) (*File, error) {
	decoder, err := NewDecoder(o)
	if err != nil {
		return nil, err
	}
	l, err := openLines(path, o.Encoding)
	if err != nil {
		return nil, err
	}
	f := &File{lines: l, decoder: decoder, keepUntimed: o.KeepUntimed, record: Record{Time: event.NoTime}}
	if err := f.findLayout(o); err != nil {
		l.close()
		return nil, fmt.Errorf("%s: %w", l.name, err)
	}
	return f, nil
}

func (f *File) findLayout(o Options) error {
	isJSON, err := f.lines.holdsJSON()
	switch {
	case err != nil:
		return err
	case (isJSON || f.decoder.mapping != nil) && (len(o.Columns) > 0 || o.Bipartite):
		return errors.New("--columns and --bipartite are for tables; JSON records are read with --field, --preset or --map")
	case isJSON || f.decoder.mapping != nil:
		return nil
	}
	t, err := openTable(f.lines, edgeShape, o)
	if err == nil {
		f.table = newEdgeTable(t, &f.decoder.builder, o)
	}
	return err
}

// Close releases the file.
func (f *File) Close() { f.lines.close() }

// Name returns the path, or "standard input".
func (f *File) Name() string { return f.lines.name }

// Layout says how the file is being read, for people.
func (f *File) Layout() string {
	if f.table == nil {
		return "JSON Lines"
	}
	return f.table.describe()
}

// Line returns the number of the line on which the last record began.
func (f *File) Line() int {
	if f.table == nil {
		return f.lines.number
	}
	return f.table.start
}

// Skipped returns running counts.
func (f *File) Skipped() Skips { return f.decoder.skips }

// Doubts lists, for people, what may have been misread. It is for a file that was read to its end.
func (f *File) Doubts() []string {
	if f.table == nil {
		return nil
	}
	return f.table.doubts()
}

// Next is Decoder.Decode for the file's next record. It returns io.EOF after the last.
func (f *File) Next(ctx context.Context, into []event.Event) ([]event.Event, error) {
	f.decoder.arena = f.decoder.arena[:0]
	if err := f.advance(); err != nil {
		return into, err
	}
	return f.build(ctx, into)
}

// advance reads the next record, which may mean waiting.
func (f *File) advance() (err error) {
	if f.table != nil {
		if _, err = f.table.row(&f.decoder.builder); err == nil || !errors.Is(err, io.EOF) {
			f.rows++
		} else if f.rows < f.table.entries {
			return fmt.Errorf("the file is cut short: it has %d of the %d entries that its size line gives", f.rows, f.table.entries)
		}
		return err
	}
	line, err := f.lines.nextJSON()
	f.record.Value = f.decoder.keep(line)
	return err
}

// build appends the events of the record that advance read.
func (f *File) build(ctx context.Context, into []event.Event) (events []event.Event, err error) {
	if f.table != nil {
		events, err = f.table.build(into)
	} else {
		events, err = f.decoder.decode(ctx, &f.record, event.NoTime, into)
	}
	f.fillTimes(events[len(into):])
	return events, err
}

// fillTimes puts a record without a time just after all that came before it.
func (f *File) fillTimes(events []event.Event) {
	for i := range events {
		switch e := &events[i]; {
		case e.Time != event.NoTime:
			f.timed, f.latest = true, max(f.latest, e.Time)
		case f.timed || !f.keepUntimed:
			if !e.Continues {
				f.latest++
			}
			e.Time = f.latest
		}
	}
}

// Summary says what ReadFile found.
type Summary struct {
	Records int64
	Events  int64
	Timed   bool // some record had a time of its own
	Skips
	Future int64 // records too far ahead of the clock
	Bad    int64 // lines passed over under SkipBadLines
	// FirstFuture and FirstBad name the line and the cause.
	FirstFuture, FirstBad string
	Ignored               string // the header's columns that were not read
	Doubts                []string
}

// String gives the summary in one line, and each doubt in another.
func (s Summary) String() string {
	text := "read " + cmp.Or(count(s.Events, "event", ""), "no events")
	skipped := joinCounts(s.Skips.String(),
		count(s.Future, "record", " dated ahead (first on "+s.FirstFuture+")"),
		count(s.Bad, "bad line", " (first on "+s.FirstBad+")"))
	if skipped != "" {
		text += "; skipped " + skipped
	}
	if s.Ignored != "" {
		text += "; ignored the columns " + s.Ignored
	}
	for _, doubt := range s.Doubts {
		text += "\n" + doubt
	}
	return text
}

// excuse counts an error that the reading may pass over, and returns any other.
func (s *Summary) excuse(line int, err error, skipBad bool) error {
	rejection, rejected := errors.AsType[*Rejection](err)
	switch {
	case !rejected:
		return err
	case rejection.Reason == ReasonFuture:
		if s.Future++; s.Future == 1 {
			s.FirstFuture = atLine(line, err).Error()
		}
	case skipBad:
		if s.Bad++; s.Bad == 1 {
			s.FirstBad = atLine(line, err).Error()
		}
	default:
		return fmt.Errorf("%w (--skip-bad-lines passes over such lines)", atLine(line, err))
	}
	return nil
}
