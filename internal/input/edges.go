package input

import (
	"bytes"
	"regexp"

	"shoal/internal/event"
)

// edgeTable builds events from the rows of an edge list.
type edgeTable struct {
	*table
	builder *builder
	decimal string // --decimal
}

// build appends the events of the row that was read last.
func (t *edgeTable) build(into []event.Event) (_ []event.Event, err error) {
	b, cells := t.builder, t.cells
	if len(cells) != t.width {
		if err := t.checkWidth(len(cells)); err != nil {
			return into, err
		}
	}
	for f, column := range &t.columns {
		if uint(column) < uint(len(cells)) {
			b.values[f] = cells[column]
		} else {
			b.values[f] = nil
		}
	}
	if len(b.values[fieldWeight]) > 0 {
		if b.values[fieldWeight], err = t.withDecimalPoint(b.values[fieldWeight]); err != nil {
			return into, err
		}
	}
	if t.delimiter != ',' && bytes.IndexByte(b.values[fieldTime], ',') > 0 && commaSeconds.Match(b.values[fieldTime]) {
		b.values[fieldTime] = bytes.Replace(b.values[fieldTime], []byte(","), []byte("."), 1)
	}
	if t.bipartite {
		b.values[fieldSrc], b.values[fieldDst] = b.keep("left:", b.values[fieldSrc]), b.keep("right:", b.values[fieldDst])
	}
	if t.dynamic && string(b.values[fieldWeight]) == "-1" {
		return t.removal(into)
	}
	return b.build(event.NoTime, into)
}

// checkWidth lets a row end early only where its cells cannot have shifted.
func (t *edgeTable) checkWidth(cells int) error {
	switch {
	case cells > t.width:
		return reject(ReasonMalformed, "%d cells, where other rows have %d: quote a cell that holds the separator, or name more columns with --columns", cells, t.width)
	case cells < 2 || t.delimiter == blanks && t.format == "":
		return reject(ReasonMalformed, "%s, where other rows have %d", count(int64(cells), "cell", ""), t.width)
	}
	return nil
}

// removal builds a KONECT deletion, which in an undirected network may name the ends in either order.
func (t *edgeTable) removal(into []event.Event) ([]event.Event, error) {
	t.builder.values[fieldOp] = []byte("remove")
	events, err := t.builder.build(event.NoTime, into)
	if err == nil && t.undirected && len(events) > len(into) {
		reverse := events[len(into)]
		reverse.Src, reverse.Dst = reverse.Dst, reverse.Src
		events = append(events, reverse)
	}
	return events, err
}

var (
	commaSeconds = regexp.MustCompile(`^\d{4,},\d+$`)
	// Thousands are marked by the separator that is not the decimal one.
	pointNumber = regexp.MustCompile(`^[+-]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?$`)
	commaNumber = regexp.MustCompile(`^[+-]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?$`)
)

// withDecimalPoint rewrites 2,5 and 1,234.5 for strconv.
func (t *edgeTable) withDecimalPoint(number []byte) ([]byte, error) {
	// Semicolons are what spreadsheets write where 1.234 is a thousand and more.
	if bytes.IndexByte(number, ',') < 0 && (t.decimal != "comma" && t.delimiter != ';' || bytes.IndexByte(number, '.') < 0) {
		return number, nil
	}
	point, comma := t.decimal != "comma" && pointNumber.Match(number), t.decimal != "point" && commaNumber.Match(number)
	switch {
	case point && comma:
		return nil, reject(ReasonInvalid, "weight %s may have decimals or thousands: say which mark is the decimal one with --decimal point or --decimal comma", excerpt(number))
	case point:
		return bytes.ReplaceAll(number, []byte(","), nil), nil
	case comma:
		return bytes.Replace(bytes.ReplaceAll(number, []byte("."), nil), []byte(","), []byte("."), 1), nil
	}
	return nil, reject(ReasonInvalid, "weight is %s: want a number", excerpt(number))
}
