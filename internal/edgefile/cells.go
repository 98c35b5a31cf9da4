package edgefile

import (
	"bytes"

	"shoal/internal/input"
	"shoal/internal/output"
)

// blanks is the delimiter that stands for any run of spaces and tabs.
const blanks = " "

var (
	errOpenQuote  = input.Reject(input.ReasonMalformed, "a quoted cell is never closed")
	errAfterQuote = input.Reject(input.ReasonMalformed, `text follows a quoted cell; a quote inside one is written ""`)
)

// dialect says how a row is cut into cells.
type dialect struct {
	delimiter string
	escaped   bool // Shoal wrote the file, so quoted cells hold the escapes of package output
}

// split appends a row's cells, without their padding. They point into the row
// wherever they can, which encoding/csv does not offer.
func (d *dialect) split(row []byte, cells [][]byte) ([][]byte, error) {
	for {
		row = d.skipPadding(row)
		if len(row) == 0 && d.delimiter == blanks {
			return cells, nil
		}
		end := d.cellEnd(row)
		cell := row[:end]
		if len(row) > 0 && row[0] == '"' {
			quoted, length, closed := d.unquote(row)
			switch after := length + d.cellEnd(row[length:]); {
			case !closed:
				return cells, errOpenQuote
			case after == length || len(bytes.TrimSpace(row[length:after])) == 0:
				cell, end = quoted, after
			case d.delimiter != "\t" || bytes.IndexByte(row[:length], '\n') >= 0: // between tabs, most programs write quotes as they are
				return cells, errAfterQuote
			default:
				cell = bytes.TrimSpace(cell)
			}
		} else if !isUnpadded(cell) {
			cell = bytes.TrimSpace(cell)
		}
		cells = append(cells, cell)
		if end == len(row) {
			return cells, nil
		}
		row = row[end+len(d.delimiter):]
	}
}

// cellEnd returns the index of the first delimiter, or the length of a row without one.
func (d *dialect) cellEnd(row []byte) int {
	first, other := d.delimiter[0], d.delimiter[0]
	if d.delimiter == blanks {
		other = '\t'
	}
	for i, c := range row {
		if (c == first || c == other) && (len(d.delimiter) == 1 || bytes.HasPrefix(row[i:], []byte(d.delimiter))) {
			return i
		}
	}
	return len(row)
}

func (d *dialect) skipPadding(row []byte) []byte {
	for len(row) > 0 && (row[0] == ' ' || row[0] == '\t' && d.delimiter != "\t") {
		row = row[1:]
	}
	return row
}

// isUnpadded is the quick test that spares most cells bytes.TrimSpace: both ends are printable ASCII.
func isUnpadded(cell []byte) bool {
	return len(cell) > 0 && int8(cell[0]) > ' ' && int8(cell[len(cell)-1]) > ' '
}

// unquote reads the quoted cell at the start of text, and says how many bytes it took.
func (d *dialect) unquote(text []byte) (cell []byte, length int, closed bool) {
	doubled := false
	for i := 1; ; i++ {
		quote := bytes.IndexByte(text[i:], '"')
		if quote < 0 {
			return nil, len(text), false
		}
		i += quote + 1
		if i < len(text) && text[i] == '"' {
			doubled = true
			continue
		}
		cell = text[1 : i-1]
		if doubled {
			cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
		}
		if d.escaped {
			cell = output.Unescape(cell)
		}
		return cell, i, true
	}
}

func withoutEmptyTail(cells [][]byte) [][]byte {
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// words returns the cells of some text, as far as it can be split and without the empty ones at its end.
func (d *dialect) words(text string) (words []string) {
	cells, _ := d.split([]byte(text), nil)
	for _, cell := range withoutEmptyTail(cells) {
		words = append(words, string(cell))
	}
	return words
}
