package input

import (
	"bytes"
	"fmt"
)

// doubts lists what only the whole file could show, and is no reason to refuse it.
func (t *edgeTable) doubts() (doubts []string) {
	if t.first != nil {
		doubts = append(doubts, fmt.Sprintf("line %d, %s, was read as an edge, though %s: if it is a header, pass --header yes",
			t.first.line, excerpt(t.first.text), t.first.why))
	}
	if t.ids.replaced > 0 {
		doubts = append(doubts, fmt.Sprintf("%s replaced another edge with the same id (first on line %d): --field id= keeps both",
			count(t.ids.replaced, "row", ""), t.ids.firstLine))
	}
	return doubts
}

// firstRow is a row that was taken for an edge and may be a header.
type firstRow struct {
	line  int
	text  []byte
	why   string
	names [][]byte // if one of these comes again, it is a vertex
}

func (r *firstRow) isSettledBy(t *table) bool {
	for _, name := range r.names {
		for _, cell := range t.cells {
			if bytes.Equal(cell, name) {
				return t.start != r.line
			}
		}
	}
	return false
}

// idWatch counts the rows that replace the row above, as in a table of messages with a row for each recipient.
type idWatch struct {
	active       bool
	id, src, dst []byte
	replaced     int64
	firstLine    int
}

func (w *idWatch) see(id, src, dst []byte, line int) {
	if len(id) > 0 && bytes.Equal(id, w.id) && (!bytes.Equal(src, w.src) || !bytes.Equal(dst, w.dst)) {
		if w.replaced++; w.replaced == 1 {
			w.firstLine = line
		}
	}
	w.id, w.src, w.dst = append(w.id[:0], id...), append(w.src[:0], src...), append(w.dst[:0], dst...)
}
