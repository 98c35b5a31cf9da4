package input

import (
	"bytes"
	"math"
	"regexp"
	"strconv"

	"shoal/internal/event"
)

// draft is one record's fields as text, not yet checked. An empty value is an absent one.
type draft struct {
	values  [fieldCount][]byte
	targets [][]byte // dst, when it is a list
	isList  bool
	hasText bool // even an empty one
}

func (d *draft) reset() {
	*d = draft{targets: d.targets[:0]}
}

// builder checks drafts and turns them into events.
type builder struct {
	draft
	times  timeParser
	skips  Skips
	arena  []byte // holds the bytes of events that cannot point into their record
	graphs map[string]string
}

// keep copies text into the arena.
func (b *builder) keep(text []byte) []byte {
	start := len(b.arena)
	b.arena = append(b.arena, text...)
	return b.arena[start:]
}

// join is keep for a string and the bytes that follow it.
func (b *builder) join(prefix string, text []byte) []byte {
	start := len(b.arena)
	b.arena = append(append(b.arena, prefix...), text...)
	return b.arena[start:]
}

// build appends the draft's events, at defaultTime if it has no time of its own.
func (b *builder) build(defaultTime int64, into []event.Event) ([]event.Event, error) {
	// The first event is filled in place: copying one costs as much as parsing a short row.
	into = append(into, event.Event{})
	first := len(into) - 1
	e := &into[first]
	if err := b.fill(e, defaultTime); err != nil {
		return into[:first], err
	}
	if e.Op == event.RemoveID || e.Op == event.Erase {
		return into, nil
	}
	targets := b.targets
	if !b.isList && len(b.values[fieldDst]) > 0 {
		targets = b.values[fieldDst : fieldDst+1]
	}
	if e.Op == event.Add && len(targets) == 0 && b.hasText && e.Text == nil {
		b.skips.EmptyTexts++
	}
	if e.Op == event.Add && e.Weight <= 0 {
		b.skips.NonPositive += int64(len(targets))
		targets, e.Weight = nil, 1
	}
	for _, dst := range targets {
		switch e = &into[first]; {
		case bytes.Equal(dst, e.Src):
			b.skips.SelfLoops++
		case e.Dst == nil:
			e.Dst = dst
		default:
			next := *e
			next.Dst, next.Text, next.Continues = dst, nil, true
			into = append(into, next)
		}
	}
	// Without an edge, an ID still replaces the earlier record and text still counts.
	if e = &into[first]; e.Dst == nil && e.ID == nil && e.Text == nil {
		return into[:first], nil
	}
	return into, nil
}

// fill sets all of e but Dst.
func (b *builder) fill(e *event.Event, defaultTime int64) (err error) {
	v := &b.values
	if e.Op, err = b.operation(); err != nil {
		return err
	}
	if err = b.checkLengths(); err != nil {
		return err
	}
	if e.Op != event.RemoveID {
		e.Src = v[fieldSrc]
	}
	if len(v[fieldID]) > 0 && (e.Op == event.Add || e.Op == event.RemoveID) {
		e.ID = v[fieldID]
	}
	if len(v[fieldGraph]) > 0 {
		if e.Graph, err = b.graph(v[fieldGraph]); err != nil {
			return err
		}
	}
	if e.Op == event.Add {
		if e.Weight = 1; len(v[fieldWeight]) > 0 {
			if e.Weight, err = parseWeight(v[fieldWeight]); err != nil {
				return err
			}
		}
		if len(v[fieldText]) > 0 {
			e.Text = v[fieldText]
		}
	}
	if e.Time = defaultTime; len(v[fieldTime]) > 0 {
		if e.Time, err = b.times.parse(v[fieldTime]); err != nil {
			return err
		}
	}
	return b.times.checkLead(e.Time)
}

// operation reads op, and checks that the fields it needs are there.
func (b *builder) operation() (event.Op, error) {
	v := &b.values
	op, hasDst := event.Add, b.isList || len(v[fieldDst]) > 0
	switch name := v[fieldOp]; {
	case len(name) == 0 || bytes.EqualFold(name, []byte("add")):
		hasDst = hasDst || b.hasText || len(v[fieldText]) > 0
	case bytes.EqualFold(name, []byte("remove")):
		if len(v[fieldID]) > 0 {
			return event.RemoveID, nil
		}
		if len(v[fieldSrc]) == 0 || !hasDst {
			return 0, reject(ReasonMissing, "a removal needs id, or src and dst")
		}
		op = event.RemovePair
	case bytes.EqualFold(name, []byte("erase")):
		if hasDst {
			return 0, reject(ReasonInvalid, `"erase" drops all of src's edges and takes no dst; "remove" drops one pair`)
		}
		op, hasDst = event.Erase, true
	default:
		return 0, reject(ReasonInvalid, "op is %s: want add, remove or erase (--field op= ignores it; --map translates it)", excerpt(name))
	}
	switch {
	case len(v[fieldSrc]) == 0:
		return 0, reject(ReasonMissing, "src is missing or empty")
	case !hasDst:
		return 0, reject(ReasonMissing, "dst is missing or empty")
	}
	return op, nil
}

func (b *builder) checkLengths() error {
	switch v := &b.values; {
	case len(v[fieldSrc]) > MaxNameBytes:
		return overLimit("src", len(v[fieldSrc]), MaxNameBytes)
	case len(v[fieldDst]) > MaxNameBytes:
		return overLimit("dst", len(v[fieldDst]), MaxNameBytes)
	case len(v[fieldID]) > MaxNameBytes:
		return overLimit("id", len(v[fieldID]), MaxNameBytes)
	case len(v[fieldText]) > MaxTextBytes:
		return overLimit("text", len(v[fieldText]), MaxTextBytes)
	}
	for _, dst := range b.targets {
		if len(dst) == 0 {
			return reject(ReasonInvalid, "the dst list has an empty entry")
		}
		if len(dst) > MaxNameBytes {
			return overLimit("dst", len(dst), MaxNameBytes)
		}
	}
	return nil
}

// checkRecordSize applies the limits on all the events of one record.
func checkRecordSize(events []event.Event) error {
	if len(events) > MaxEvents {
		return errTooManyEvents
	}
	size := 0
	for i := range events {
		e := &events[i]
		if size += len(e.Dst); !e.Continues {
			size += len(e.Src) + len(e.ID) + len(e.Text) + len(e.Graph)
		}
	}
	if size > MaxEventBytes {
		return overLimit("the total of the record's names and text", size, MaxEventBytes)
	}
	return nil
}

var (
	errTooLong       = reject(ReasonLimit, "the record is longer than %d bytes", MaxRecordBytes)
	errTooManyEvents = reject(ReasonLimit, "the record gives more than %d events", MaxEvents)
)

func overLimit(what string, size, limit int) error {
	return reject(ReasonLimit, "%s is %d bytes long; the limit is %d", what, size, limit)
}

func parseWeight(text []byte) (float32, error) {
	weight, err := strconv.ParseFloat(string(text), 64)
	switch {
	case weight > MaxWeight:
		return 0, reject(ReasonLimit, "weight is %s; the limit is %g", excerpt(text), MaxWeight)
	case err != nil || math.IsNaN(weight):
		return 0, reject(ReasonInvalid, "weight is %s: want a number", excerpt(text))
	}
	return float32(max(weight, 0)), nil
}

// graphName excludes "." and "..", which no URL can hold as a path segment.
var graphName = regexp.MustCompile(`^(\.*[\w-]|\.{3})[\w.-]*$`)

// CheckGraph reports whether name can be a graph's.
func CheckGraph(name string) error {
	if len(name) > MaxGraphBytes {
		return overLimit("graph", len(name), MaxGraphBytes)
	}
	if !graphName.MatchString(name) {
		return reject(ReasonInvalid, "graph is %s: want letters, digits, '.', '_' and '-'", excerpt(name))
	}
	return nil
}

// graph checks a graph's name and returns it without allocating, if it was seen lately.
func (b *builder) graph(text []byte) (string, error) {
	const mostRemembered = 1 << 16
	if name, ok := b.graphs[string(text)]; ok {
		return name, nil
	}
	name := string(text)
	if err := CheckGraph(name); err != nil {
		return "", err
	}
	if b.graphs == nil || len(b.graphs) == mostRemembered {
		b.graphs = map[string]string{}
	}
	b.graphs[name] = name
	return name, nil
}
