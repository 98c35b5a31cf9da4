package output

import (
	"io"
	"strings"
)

// Members writes one row for each vertex. Only CSV has a header.
type Members struct{ table *Table }

// NewMembers returns a buffered writer; call Flush after the last row.
func NewMembers(w io.Writer, format Format) Members {
	table := NewTable(w, format, strings.Split(CSVHeader, ",")...)
	if format == CSV {
		table.Header()
	}
	return Members{table}
}

// Write adds one vertex's row.
func (m Members) Write(vertex string, cluster uint64) error {
	m.table.String(vertex)
	m.table.Int(int64(cluster))
	return m.table.EndRow()
}

// Flush writes what is buffered and returns the first error of any write.
func (m Members) Flush() error { return m.table.Close() }
