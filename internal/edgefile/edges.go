package edgefile

import (
	"bytes"
	"fmt"
	"slices"

	"shoal/internal/event"
	"shoal/internal/input"
	"shoal/internal/output"
)

// edgeTable builds events from the rows of an edge list.
type edgeTable struct {
	*table
	builder  *input.Builder
	present  []input.Field // the fields that have a column
	prefixed [2][]byte     // src and dst of a bipartite graph
	onlyEnds bool          // src and dst are all that a row gives, and are names as they stand
	ids      *idWatch      // nil if rows are meant to replace each other, or have no id

	firstRowRecurs bool // a later row has one of firstRow's names, so that was no header
	missingNames   int  // vertices such as NA in a column of names
}

func newEdgeTable(t *table, builder *input.Builder) *edgeTable {
	edges := &edgeTable{table: t, builder: builder, firstRowRecurs: t.firstRow == nil}
	for f := range input.FieldCount {
		if t.columns[f] != absent {
			edges.present = append(edges.present, f)
		}
	}
	edges.onlyEnds = slices.Equal(edges.present, []input.Field{input.FieldSrc, input.FieldDst}) && !t.bipartite && t.options.Lists != "yes"
	// Whoever names the id column, or has one for op, means rows to replace each other.
	chosen, _ := input.ParsePaths(t.options.Fields) // openTable has checked them
	if t.columns[input.FieldID] != absent && t.columns[input.FieldOp] == absent && chosen[input.FieldID] == nil && len(t.options.Columns) == 0 {
		edges.ids = &idWatch{}
	}
	return edges
}

// build appends the events of the row that was read last.
func (t *edgeTable) build(into []event.Event) ([]event.Event, error) {
	if label := t.cells[0]; len(label) > 0 && label[0] > '9' && t.isTotals() {
		return into, errTotals
	}
	// A row may end early only where its cells cannot have shifted.
	switch cells := len(t.cells); {
	case cells > t.width:
		return into, input.Reject(input.ReasonMalformed, "%d cells, where other rows have %d: quote a cell that holds the separator, or name more columns with --columns", cells, t.width)
	case cells < t.width && (t.written < 2 || t.delimiter == blanks && t.format == ""):
		return into, input.Reject(input.ReasonMalformed, "%s for the columns %s", output.Count(cells, "cell", ""), t.columns.describe(t.width))
	}
	if t.firstRowRecurs && !t.onlyEnds {
		return t.buildFromDraft(into)
	}
	src, dst := t.cell(t.columns[input.FieldSrc]), t.cell(t.columns[input.FieldDst])
	if !t.firstRowRecurs && t.start != t.firstRow.line {
		first, second := t.firstRow.cell(t.columns[input.FieldSrc]), t.firstRow.cell(t.columns[input.FieldDst])
		t.firstRowRecurs = string(src) == first || string(src) == second || string(dst) == first || string(dst) == second
	}
	if t.onlyEnds && t.isOrdinary(input.FieldSrc, src) && t.isOrdinary(input.FieldDst, dst) && input.IsEdge(src, dst) {
		into = append(into, event.Event{}) // filled in place, which spares a copy
		e := &into[len(into)-1]
		e.Src, e.Dst, e.Weight, e.Time = src, dst, 1, event.NoTime
		return into, nil
	}
	return t.buildFromDraft(into)
}

func (t *edgeTable) buildFromDraft(into []event.Event) (_ []event.Event, err error) {
	b := t.builder
	for _, f := range t.present {
		cell := t.cell(t.columns[f])
		switch {
		case f == input.FieldDst && t.options.Lists == "yes":
			cell, err = nil, t.setTargets(cell)
		case f == input.FieldText:
			b.HasText = t.columns[f] < t.written // an empty cell is JSON's "text":""
		case len(cell) == 0:
		case f <= input.FieldDst:
			cell, err = t.vertex(f, cell, &t.prefixed[f])
		case f == input.FieldObject && (looksMissing(cell) || t.isMissing(f, cell)):
			cell = nil
		case f == input.FieldWeight:
			cell, err = t.withDecimalPoint(cell)
		case f == input.FieldTime && t.delimiter == ";" && bytes.IndexByte(cell, ',') > 0 && commaSeconds.Match(cell):
			cell = bytes.Replace(cell, []byte(","), []byte("."), 1)
		}
		if err != nil {
			return into, err
		}
		b.Values[f] = cell
	}
	if t.ids != nil && len(b.Values[input.FieldID]) > 0 {
		if err := t.checkID(); err != nil {
			return into, err
		}
	}
	if t.dynamic && string(b.Values[input.FieldWeight]) == "-1" {
		return t.removal(into)
	}
	return b.Build(event.NoTime, into)
}

// sides keep the two ID spaces of a bipartite graph apart.
var sides = [...]string{input.FieldSrc: "left:", input.FieldDst: "right:"}

// isOrdinary reports whether vertex would have nothing to say about a cell.
func (t *edgeTable) isOrdinary(f input.Field, cell []byte) bool {
	return len(cell) > 0 && (endsInDigit(cell) || !looksLikeList(cell) && !looksMissing(cell)) && !t.mayBeRewritten(f, cell)
}

// endsInDigit is true of most names, and of neither a list nor a missing value.
func endsInDigit(cell []byte) bool { return cell[len(cell)-1]-'0' <= 9 }

// vertex returns the name that a cell stands for, which it may write into buffer.
func (t *edgeTable) vertex(f input.Field, cell []byte, buffer *[]byte) (_ []byte, err error) {
	if !endsInDigit(cell) {
		if t.options.Lists == "" && looksLikeList(cell) {
			return nil, rowDoubt(either("--lists", "yes", "no"), listProblem, cell)
		}
		if looksMissing(cell) && !t.exported && !t.isMissing(f, cell) {
			t.missingNames++
		}
	}
	if t.mayBeRewritten(f, cell) {
		if cell, err = t.restoreName(f, cell); err != nil {
			return nil, err
		}
	}
	if t.bipartite {
		*buffer = append(append((*buffer)[:0], sides[f]...), cell...)
		return *buffer, nil
	}
	return cell, nil
}

func (t *edgeTable) setTargets(list []byte) (err error) {
	b := t.builder
	if src := b.Values[input.FieldSrc]; looksLikeList(src) {
		return input.Reject(input.ReasonInvalid, "src is %s, and only dst can be a list: swap the two with --field or --columns", output.Excerpt(src))
	}
	b.IsList = true
	if t.parquet.isList(t.columns[input.FieldDst]) {
		b.Targets, err = splitJSONList(b.Targets[:0], list)
	} else {
		b.Targets = splitList(b.Targets[:0], list)
	}
	for i := 0; i < len(b.Targets) && err == nil; i++ {
		if len(b.Targets[i]) > 0 {
			b.Targets[i], err = t.vertex(input.FieldDst, b.Targets[i], new([]byte))
		}
	}
	return err
}

// removal builds a KONECT deletion, which in an undirected network may name the ends in either order.
func (t *edgeTable) removal(into []event.Event) ([]event.Event, error) {
	t.builder.Values[input.FieldOp] = []byte("remove")
	events, err := t.builder.Build(event.NoTime, into)
	t.builder.Values[input.FieldOp] = nil
	if err == nil && t.undirected && len(events) > len(into) {
		reverse := events[len(into)]
		reverse.Src, reverse.Dst = reverse.Dst, reverse.Src
		events = append(events, reverse)
	}
	return events, err
}

// otherReadings lists what may have been misread, and is no reason to refuse the file.
func (t *edgeTable) otherReadings(atEnd bool) []string {
	notes := slices.Clone(t.notes)
	if first := t.firstRow; first != nil {
		why := ""
		switch {
		case edgeSchema.isComplete(edgeSchema.match(first.cells, input.Paths{})):
			why = "columns often have such names"
		case t.delimiter == "," && first.cell(0) == "0" && first.cell(1) == "1":
			why = "pandas writes such a header"
		case atEnd && !t.firstRowRecurs:
			why = "no other row has its names"
		}
		if why != "" {
			notes = append(notes, fmt.Sprintf("line %d, %s, was read as an edge, though %s: if it is a header, pass --header yes", first.line, output.Excerpt(first.text), why))
		}
	}
	if t.missingNames > 0 {
		notes = append(notes, output.Count(t.missingNames, "cell", " such as NA or NULL counted as a vertex: if that is a missing value, delete those rows"))
	}
	return notes
}
