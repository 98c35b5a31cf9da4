package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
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
}

func (r *checkReport) isFull() bool { return r.limit > 0 && r.records >= r.limit }

// add takes one record's outcome, with the running skips. It returns an error that is no rejection.
func (r *checkReport) add(where string, events []event.Event, skips input.Skips, err error) error {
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
			r.firstRejection = where + ": " + rejection.Message
		}
		fmt.Fprintf(remarks, "%s: rejected (%s): %s\n", where, rejection.Reason, rejection.Message)
	case len(events) == 0 || skipped != input.Skips{}:
		fmt.Fprintf(remarks, "%s: skipped %s\n", where, cmp.Or(skipped.String(), "an empty dst list"))
	}
	for len(events) > 0 {
		record := input.FirstRecord(events)
		if events = events[len(record):]; r.asJSON {
			_, err = r.out.Write(append(input.AppendRecord(r.out.AvailableBuffer(), record), '\n'))
		} else {
			_, err = fmt.Fprintf(r.out, "%s: %s\n", where, describeRecord(record))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func describeRecord(record []event.Event) string {
	e := &record[0]
	words := []string{[...]string{event.Add: "add", event.RemoveID: "remove", event.RemovePair: "remove", event.Erase: "erase"}[e.Op]}
	if len(e.Src) > 0 {
		words = append(words, output.Terminal(string(e.Src)))
	}
	if len(e.Dst) > 0 {
		targets := make([]string, len(record))
		for i := range record {
			targets[i] = output.Terminal(string(record[i].Dst))
		}
		words = append(words, "→", strings.Join(targets, ", "))
	} else if e.Op == event.Add {
		words = append(words, "(no edge)")
	}
	if e.Time != event.NoTime {
		words = append(words, "time="+time.UnixMicro(e.Time).UTC().Format(time.RFC3339Nano))
	}
	if e.Op == event.Add && e.Weight != 1 {
		words = append(words, fmt.Sprintf("weight=%g", e.Weight))
	}
	if len(e.ID) > 0 {
		words = append(words, "id="+output.Terminal(string(e.ID)))
	}
	if e.Graph != "" {
		words = append(words, "graph="+e.Graph)
	}
	if len(e.Text) > 0 {
		words = append(words, fmt.Sprintf("text=%.60q", e.Text))
	}
	return strings.Join(words, " ")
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
