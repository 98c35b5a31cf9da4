package input

import (
	"bytes"
	"errors"

	"shoal/internal/output"
)

// blanks is the delimiter that stands for any run of spaces and tabs.
const blanks = ' '

var (
	errOpenQuote  = reject(ReasonMalformed, "a quoted cell is never closed")
	errAfterQuote = reject(ReasonMalformed, `text follows a quoted cell; a quote inside one is written ""`)
)

// splitCells appends a row's cells, without their padding. They point into the
// row wherever they can, which encoding/csv does not offer.
func splitCells(row []byte, delimiter byte, cells [][]byte) ([][]byte, error) {
	for i := 0; ; i++ {
		if i = skipPadding(row, i, delimiter); i == len(row) && delimiter == blanks {
			return cells, nil
		}
		if i < len(row) && row[i] == '"' {
			cell, length, err := quotedCell(row[i:])
			if err != nil {
				return cells, err
			}
			end := i + length
			if delimiter != blanks {
				end = skipPadding(row, end, delimiter)
			}
			switch {
			case end == len(row):
				return append(cells, cell), nil
			case ends(row[end], delimiter):
				cells, i = append(cells, cell), end
				continue
			case delimiter != '\t' || bytes.IndexByte(row[i:end], '\n') >= 0: // between tabs, most programs write quotes as they are
				return cells, errAfterQuote
			}
		}
		start := i
		for i < len(row) && !ends(row[i], delimiter) {
			i++
		}
		cells = append(cells, trim(row[start:i]))
		if i == len(row) {
			return cells, nil
		}
	}
}

func ends(c, delimiter byte) bool { return c == delimiter || c == '\t' && delimiter == blanks }

func skipPadding(row []byte, i int, delimiter byte) int {
	for i < len(row) && (row[i] == ' ' || row[i] == '\t' && delimiter != '\t') {
		i++
	}
	return i
}

// trim is bytes.TrimSpace, skipped when both ends are printable ASCII.
func trim(cell []byte) []byte {
	if len(cell) > 0 && int8(cell[0]) > ' ' && int8(cell[len(cell)-1]) > ' ' {
		return cell
	}
	return bytes.TrimSpace(cell)
}

// quotedCell reads the cell that text opens, and says how many bytes it took.
func quotedCell(text []byte) (cell []byte, length int, err error) {
	doubled := false
	for i := 1; ; i++ {
		quote := bytes.IndexByte(text[i:], '"')
		if quote < 0 {
			return nil, 0, errOpenQuote
		}
		if i += quote + 1; i < len(text) && text[i] == '"' {
			doubled = true
			continue
		}
		if cell = text[1 : i-1]; doubled {
			cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
		}
		return output.Unescape(cell), i, nil
	}
}

// filledCells splits a row and drops the empty cells at its end. A row whose
// quote is still open counts as far as it goes.
func filledCells(row []byte, delimiter byte) [][]byte {
	cells, err := splitCells(row, delimiter, nil)
	if errors.Is(err, errOpenQuote) {
		return append(cells, []byte(`"`))
	}
	return withoutEmptyTail(cells)
}

func withoutEmptyTail(cells [][]byte) [][]byte {
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}
