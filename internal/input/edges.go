package input

import (
	"bytes"
	"math"
	"regexp"
	"strconv"

	"shoal/internal/event"
)

// edgeTable builds events from the rows of an edge list.
type edgeTable struct {
	*table
	builder  *builder
	present  []field // the fields that have a column
	decimal  string  // --decimal
	floatIDs string  // --float-ids
}

func newEdgeTable(t *table, b *builder, o Options) *edgeTable {
	edges := &edgeTable{table: t, builder: b, decimal: o.Decimal, floatIDs: o.FloatIDs}
	for f := range fieldCount {
		if t.columns[f] != absent {
			edges.present = append(edges.present, f)
		}
	}
	return edges
}

// sides keep the two ID spaces of a bipartite network apart.
var sides = [...]string{fieldSrc: "left:", fieldDst: "right:"}

// build appends the events of the row that was read last.
func (t *edgeTable) build(into []event.Event) (_ []event.Event, err error) {
	if len(t.cells) != t.width {
		if err := t.checkWidth(len(t.cells)); err != nil {
			return into, err
		}
	}
	b := t.builder
	for _, f := range t.present {
		var cell []byte
		if column := t.columns[f]; column < len(t.cells) {
			cell = t.cells[column]
		}
		switch {
		case len(cell) == 0:
		case f <= fieldDst && mayBeDamaged(cell):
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
	if t.dynamic && string(b.values[fieldWeight]) == "-1" {
		return t.removal(into)
	}
	return b.build(event.NoTime, into)
}

var (
	spreadsheetError = regexp.MustCompile(`^#(N/A|NAME\?|(REF|VALUE|NUM|NULL|SPILL|DIV/0)!)`)
	floatedInteger   = regexp.MustCompile(`^(\d+\.00?|\d\.\d+[eE]\+?\d+|\d[eE]\+\d+)$`)
)

// mayBeDamaged is the quick test for what undamaged looks for.
func mayBeDamaged(name []byte) bool {
	n := len(name)
	return n > 2 && name[0] <= '9' && (name[0] == '#' || name[1] == '.' || name[2] == '+' || name[n-2] == '.' || name[n-3] == '.')
}

// undamaged stops at a name that a spreadsheet or a data frame has rewritten.
// Taken as text, 12.0 would be another vertex than 12, and #N/A a hub.
func (t *edgeTable) undamaged(f field, name []byte) ([]byte, error) {
	if spreadsheetError.Match(name) {
		return nil, reject(ReasonInvalid, "%s is the spreadsheet error %s", f, excerpt(name))
	}
	if t.floatIDs == "text" || !floatedInteger.Match(name) {
		return name, nil
	}
	number, _ := strconv.ParseFloat(string(name), 64)
	if number >= 1<<53 || number != math.Trunc(number) {
		return nil, reject(ReasonInvalid, "%s is %s, an ID that a float has rounded: export the column as text, or keep it as it is with --float-ids text", f, excerpt(name))
	}
	if t.floatIDs == "" {
		return nil, reject(ReasonInvalid, "%s is %s, which may be the integer %.0f: choose --float-ids integer or --float-ids text", f, excerpt(name), number)
	}
	return strconv.AppendInt(nil, int64(number), 10), nil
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
