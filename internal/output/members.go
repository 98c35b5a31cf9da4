package output

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strconv"
)

// Format is a way to write a membership. A *Format is a command-line flag.
type Format uint8

// The formats. The zero value is TSV.
const (
	TSV Format = iota
	CSV
	JSONLines
)

var formatNames = []string{TSV: "tsv", CSV: "csv", JSONLines: "jsonl"}

func (f *Format) String() string { return formatNames[*f] }

// Type names the flag's value in help text.
func (f *Format) Type() string { return "tsv|csv|jsonl" }

// Set parses a format's name.
func (f *Format) Set(name string) error {
	i := slices.Index(formatNames, name)
	if i < 0 {
		return errors.New("want tsv, csv or jsonl")
	}
	*f = Format(i)
	return nil
}

// CSVHeader is the first line of a membership in CSV.
const CSVHeader = "vertex,cluster"

// Members writes one row for each vertex. Only CSV has a header.
type Members struct {
	out    *bufio.Writer
	format Format
}

// NewMembers returns a buffered writer; call Flush after the last row.
func NewMembers(w io.Writer, format Format) *Members {
	m := &Members{out: bufio.NewWriterSize(w, 64<<10), format: format}
	if format == CSV {
		_, _ = m.out.WriteString(CSVHeader + "\n") // bufio keeps the error for Flush
	}
	return m
}

// Write adds one vertex's row.
func (m *Members) Write(vertex string, cluster uint64) error {
	row, end := m.out.AvailableBuffer(), "\n"
	switch m.format {
	case TSV:
		row = append(AppendTSV(row, vertex), '\t')
	case CSV:
		row = append(AppendCSV(row, vertex), ',')
	case JSONLines:
		row = append(AppendJSON(append(row, `{"vertex":`...), vertex), `,"cluster":`...)
		end = "}\n"
	}
	_, err := m.out.Write(append(strconv.AppendUint(row, cluster, 10), end...))
	return err
}

// Flush writes what is buffered and returns the first error of any write.
func (m *Members) Flush() error { return m.out.Flush() }
