package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"shoal/internal/event"
	"shoal/internal/input"
	"shoal/internal/output"
)

// checkReport prints what each record gave, and judges the whole.
type checkReport struct {
	limit   int64
	asJSON  bool
	lenient bool // a rejected record is no failure
	out     *bufio.Writer
	notes   io.Writer
	source  string

	records, events, rejected int64
	firstRejection            string
	skips                     input.Skips
	doubts                    []string
}

func (r *checkReport) isFull() bool { return r.limit > 0 && r.records >= r.limit }

// add takes one record's outcome, with the running skips. It returns an error that is no rejection.
func (r *checkReport) add(where []byte, events []event.Event, skips input.Skips, err error) error {
	rejection, rejected := errors.AsType[*input.Rejection](err)
	if err != nil && !rejected {
		return err
	}
	skipped := skips.Sub(r.skips)
	r.records, r.events, r.skips = r.records+1, r.events+int64(len(events)), skips
	remarks := io.Writer(r.out)
	if r.asJSON {
		remarks = r.notes
	}
	switch {
	case rejected:
		if r.rejected++; r.rejected == 1 {
			r.firstRejection = string(where) + ": " + rejection.Message
		}
		fmt.Fprintf(remarks, "%s: rejected (%s): %s\n", where, rejection.Reason, rejection.Message)
	case len(events) == 0 || skipped != input.Skips{}:
		fmt.Fprintf(remarks, "%s: skipped %s\n", where, cmp.Or(skipped.String(), "an empty dst list"))
	}
	for len(events) > 0 {
		record, line := input.FirstRecord(events), r.out.AvailableBuffer()
		if events = events[len(record):]; r.asJSON {
			line = input.AppendRecord(line, record)
		} else {
			line = appendDescription(append(append(line, where...), ": "...), record)
		}
		if _, err := r.out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return nil
}

var opNames = [...]string{event.Add: "add", event.RemoveID: "remove", event.RemovePair: "remove", event.Erase: "erase"}

// appendDescription appends one record's events for people.
func appendDescription(line []byte, record []event.Event) []byte {
	e := &record[0]
	line = appendName(append(line, opNames[e.Op]...), " ", e.Src)
	line = appendName(line, " → ", e.Dst)
	for i := range record[1:] {
		line = appendName(line, ", ", record[i+1].Dst)
	}
	if e.Op == event.Add && len(e.Dst) == 0 {
		line = append(line, " (no edge)"...)
	}
	if e.Time != event.NoTime {
		line = time.UnixMicro(e.Time).UTC().AppendFormat(append(line, " time="...), time.RFC3339Nano)
	}
	if e.Op == event.Add && e.Weight != 1 {
		line = strconv.AppendFloat(append(line, " weight="...), float64(e.Weight), 'g', -1, 32)
	}
	line = appendName(line, " id=", e.ID)
	if e.Graph != "" {
		line = append(append(line, " graph="...), e.Graph...)
	}
	if len(e.Text) > 0 {
		line = fmt.Appendf(line, " text=%.60q", e.Text)
	}
	return line
}

func appendName(line []byte, prefix string, name []byte) []byte {
	if len(name) == 0 {
		return line
	}
	return output.AppendTerminal(append(line, prefix...), name)
}

func (r *checkReport) verdict() error {
	if r.records == 0 {
		return fmt.Errorf("%s is empty: it holds no records", r.source)
	}
	summary := fmt.Sprintf("records read: %d; events: %d; rejected: %d", r.records, r.events, r.rejected)
	if r.skips != (input.Skips{}) {
		summary += "; skipped: " + r.skips.String()
	}
	if r.isFull() {
		summary += " (--limit 0 reads on)"
	}
	fmt.Fprintln(r.notes, summary)
	for _, doubt := range r.doubts {
		fmt.Fprintln(r.notes, doubt)
	}
	switch {
	case r.rejected == r.records:
		return fmt.Errorf("every record read from %s was rejected, first %s", r.source, r.firstRejection)
	case r.events == 0 && r.skips.Unmapped > 0:
		return fmt.Errorf("the mapping matched none of the records read from %s: check --preset, --map and --field", r.source)
	case r.events == 0:
		return fmt.Errorf("no record read from %s gave an event", r.source)
	case r.rejected > 0 && !r.lenient:
		return fmt.Errorf("%s holds records that would be rejected, first %s", r.source, r.firstRejection)
	}
	return nil
}
