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
	present []field // the fields that have a column
	decimal string  // --decimal
	ids     idWatch
}

func newEdgeTable(t *table, b *builder, o Options) *edgeTable {
	edges := &edgeTable{table: t, builder: b, decimal: o.Decimal}
	for f := range fieldCount {
		if t.columns[f] != absent {
			edges.present = append(edges.present, f)
		}
	}
	// Whoever names the id column, or has one for op, means rows to replace each other.
	edges.ids.active = t.columns[fieldID] != absent && t.columns[fieldOp] == absent && !t.idChosen
	return edges
}

// sides keep the two ID spaces of a bipartite network apart.
var sides = [...]string{fieldSrc: "left:", fieldDst: "right:"}

// build appends the events of the row that was read last.
func (t *edgeTable) build(into []event.Event) (_ []event.Event, err error) {
	if t.isTotals() {
		return into, errTotals
	}
	if len(t.cells) != t.width {
		if err := t.checkWidth(); err != nil {
			return into, err
		}
	}
	if t.first != nil && t.first.isSettledBy(t.table) {
		t.first = nil
	}
	b := t.builder
	for _, f := range t.present {
		var cell []byte
		if column := t.columns[f]; column < len(t.cells) {
			cell = t.cells[column]
		}
		switch {
		case f == fieldText:
			b.hasText = t.columns[f] < t.written // an empty cell is JSON's "text":""
		case len(cell) == 0:
		case f <= fieldDst && t.mayBeDamaged(f, cell):
			cell, err = t.undamaged(f, cell)
		case f == fieldWeight:
			cell, err = t.withDecimalPoint(cell)
		case f == fieldTime && t.delimiter == ';' && bytes.IndexByte(cell, ',') > 0 && commaSeconds.Match(cell):
			cell = bytes.Replace(cell, []byte(","), []byte("."), 1)
		}
		if t.bipartite && f <= fieldDst && len(cell) > 0 {
			cell = b.join(sides[f], cell)
		}
		if b.values[f] = cell; err != nil {
			return into, err
		}
	}
	if t.ids.active {
		t.ids.see(b.values[fieldID], b.values[fieldSrc], b.values[fieldDst], t.start)
	}
	if t.dynamic && string(b.values[fieldWeight]) == "-1" {
		return t.removal(into)
	}
	return b.build(event.NoTime, into)
}

// checkWidth lets a row end early only where its cells cannot have shifted.
func (t *edgeTable) checkWidth() error {
	switch cells := len(t.cells); {
	case cells > t.width:
		return reject(ReasonMalformed, "%d cells, where other rows have %d: quote a cell that holds the separator, or name more columns with --columns", cells, t.width)
	case t.written < 2 || t.delimiter == blanks && t.format == "":
		return reject(ReasonMalformed, "%s for the columns %s", count(int64(cells), "cell", ""), t.columns.describe(t.width))
	}
	return nil
}

// removal builds a KONECT deletion, which in an undirected network may name the ends in either order.
func (t *edgeTable) removal(into []event.Event) ([]event.Event, error) {
	t.builder.values[fieldOp] = []byte("remove")
	events, err := t.builder.build(event.NoTime, into)
	t.builder.values[fieldOp] = nil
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
