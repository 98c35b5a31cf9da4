package input

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
)

// findHeader looks for a row that names both needed columns. What stands above it is a title.
func (n *sniffer) findHeader() (bool, error) {
	if n.options.Header == "no" {
		return false, nil
	}
	for i, row := range n.rows {
		for _, delimiter := range n.tried {
			cells := filledCells(row.text, delimiter)
			found := n.shape.match(cells, n.chosen)
			if !n.shape.isComplete(found) || !n.splitsLikeRows(i, delimiter, len(cells)) {
				continue
			}
			// "u v" is as likely an edge as a header, unless numbers follow.
			if len(cells[found[fieldSrc]]) == 1 && n.chosen[fieldSrc] == nil && !n.endsInNumbers(delimiter) {
				continue
			}
			// So is "user1,user2" above "user2,user3".
			if n.chosen[fieldSrc] == nil && found.count() == 2 && n.inSeries(row, delimiter, cells[found[fieldSrc]], cells[found[n.shape.secondField]]) {
				continue
			}
			n.delimiter, n.columns = delimiter, found
			if n.options.Header == "" && n.hasRowsAbove(i, len(cells)) {
				return false, atLine(row.index+1, fmt.Errorf("%s looks like a header, but has rows above it: --header yes skips those, --header no reads all", excerpt(row.text)))
			}
			n.takeHeader(i)
			return true, nil
		}
	}
	return false, nil
}

// splitsLikeRows tells a header from a title such as "from Ada to Bo".
func (n *sniffer) splitsLikeRows(i int, delimiter byte, width int) bool {
	below := n.rows[min(i+1, len(n.rows)-1):]
	return n.bestDelimiter(below) == delimiter && (delimiter != blanks || commonWidth(below, delimiter) == width)
}

// hasRowsAbove reports whether what stands right above row i could all be data.
func (n *sniffer) hasRowsAbove(i, width int) bool {
	if i == 0 || n.rows[i-1].last+1 < n.rows[i].index {
		return false
	}
	numbers := n.numberColumns(n.rows[i+1:], width)
	for _, above := range n.rows[:i] {
		cells := filledCells(above.text, n.delimiter)
		if len(cells) != width || len(cells[n.columns[fieldSrc]]) == 0 || len(cells[n.columns[n.shape.secondField]]) == 0 {
			return false
		}
		for column, cell := range cells {
			if numbers[column] && !numeric.Match(cell) {
				return false
			}
		}
	}
	return true
}

func (n *sniffer) endsInNumbers(delimiter byte) bool {
	return slices.ContainsFunc(filledCells(n.rows[len(n.rows)-1].text, delimiter), numeric.Match)
}

func (n *sniffer) takeHeader(i int) {
	header := n.rows[i]
	cells, _ := splitCells(header.text, n.delimiter, nil)
	n.header, n.width = header.text, len(cells)
	n.skip(header.last + 1 - n.number)
	n.rows = n.rows[i+1:]
}

// withoutKnownHeader handles bare rows, a header in a comment, and a header in unknown words.
func (n *sniffer) withoutKnownHeader() error {
	n.delimiter = n.bestDelimiter(n.rows)
	n.width = commonWidth(n.rows, n.delimiter)
	top := n.titleRows()
	first := n.rows[top]
	cells := filledCells(first.text, n.delimiter)
	if top > 0 {
		n.skip(n.rows[top-1].last + 1)
	}
	if n.width < 2 {
		return atLine(first.index+1, fmt.Errorf("%s is one column, and two are needed: %s", excerpt(first.text), n.shape.separatorAdvice))
	}
	if n.headerInComment() {
		return nil
	}
	named := n.shape.match(cells, n.chosen)
	isHeader := n.options.Header == "yes" || n.options.Header == "" && (n.standsOverNumbers(top) || isFrameHeader(cells))
	inDoubt := !isHeader && n.options.Header == "" && n.soundsLikeHeader(top, cells, named)
	positional := len(n.options.Columns) > 0 || n.shape != edgeShape || n.width == 2
	switch {
	case n.hasChosen():
		return atLine(first.index+1, fmt.Errorf("the header %s lacks a src or dst column: check --field", excerpt(first.text)))
	case n.shape != edgeShape && (inDoubt || isHeader && named == noColumns() && !n.numberColumns(n.rows[top+1:], 1)[0]):
		return atLine(first.index+1, fmt.Errorf("%s may be a header or a row: call the columns %s and %s", excerpt(first.text), n.shape.pairs[0].first[0], n.shape.pairs[0].second[0]))
	case isHeader && !positional:
		return atLine(first.index+1, fmt.Errorf("the header %s does not say which columns are the ends of an edge: use --field src=COLUMN --field dst=COLUMN", excerpt(first.text)))
	case inDoubt:
		return atLine(first.index+1, fmt.Errorf("%s may be a header or an edge: use --field src=COLUMN --field dst=COLUMN, --header yes or --header no", excerpt(first.text)))
	case !positional:
		return atLine(first.index+1, unnamedColumns(first.text, n.width))
	}
	n.columns[fieldSrc], n.columns[n.shape.secondField] = 0, 1
	if n.rows = n.rows[top:]; isHeader {
		n.takeHeader(0)
	} else {
		n.watchFirstRow(cells, named)
	}
	return nil
}

// watchFirstRow keeps a first row of words in doubt, as it may be a header in words that nothing here knows.
func (n *sniffer) watchFirstRow(cells [][]byte, named columns) {
	if n.options.Header != "" || len(n.rows) < 2 || slices.ContainsFunc(cells, numeric.Match) {
		return
	}
	n.first = &firstRow{line: n.rows[0].index + 1, text: n.rows[0].text, why: "no other row has its names", names: cells}
	if n.shape.isComplete(named) {
		n.first.why, n.first.names = "columns often have such names", nil
	}
}

// soundsLikeHeader reports whether a first row has words for columns, where the rows below have names.
func (n *sniffer) soundsLikeHeader(top int, cells [][]byte, named columns) bool {
	switch {
	case len(cells) < 2 || !isWordy(cells) || n.inSeries(n.rows[top], n.delimiter, cells[0], cells[1]):
		return false
	case n.shape == edgeShape && named != noColumns():
		return true
	case n.shape == edgeShape && !hasColumnWord(cells[1]), !hasColumnWord(cells[0]), len(bytes.Fields(cells[1])) > columnNameWords:
		return false
	}
	below := n.rows[top+1:]
	return len(below) > 0 && !slices.ContainsFunc(below, func(row sampled) bool {
		cells := filledCells(row.text, n.delimiter)
		return len(cells) > 0 && hasColumnWord(cells[0])
	})
}

var serialName = regexp.MustCompile(`^(\D+?)(\d+|[A-Za-z])$`)

// inSeries reports whether two cells are numbered or lettered alike, as one in another row is.
func (n *sniffer) inSeries(row sampled, delimiter byte, a, b []byte) bool {
	first := serialName.FindSubmatch(a)
	sharesStem := func(cell []byte) bool {
		parts := serialName.FindSubmatch(cell)
		return parts != nil && bytes.Equal(parts[1], first[1])
	}
	return first != nil && sharesStem(b) && slices.ContainsFunc(n.rows, func(other sampled) bool {
		return !bytes.Equal(other.text, row.text) && slices.ContainsFunc(filledCells(other.text, delimiter), sharesStem)
	})
}

// isFrameHeader reports whether a row is ",0,1", as pandas writes for unnamed columns.
func isFrameHeader(cells [][]byte) bool {
	return len(cells) > 2 && len(cells[0]) == 0 && string(cells[1]) == "0" && string(cells[2]) == "1"
}

func (n *sniffer) hasChosen() bool {
	return len(n.options.Columns) == 0 && (n.chosen[fieldSrc] != nil || n.chosen[fieldDst] != nil)
}

// isWordy reports whether a row has no number and no one-letter name, as a header has not.
func isWordy(cells [][]byte) bool {
	return !slices.ContainsFunc(cells, func(cell []byte) bool { return len(cell) == 1 || numeric.Match(cell) })
}

func unnamedColumns(row []byte, width int) error {
	choices := "--columns src,dst,time, --columns src,dst,weight"
	if width > 3 {
		choices = "--columns src,dst,weight,time, --columns src,dst,time,weight"
	}
	return fmt.Errorf("%s has %d columns and no header names them: choose %s, or --columns src,dst to ignore the rest", excerpt(row), width, choices)
}

// titleRows counts the rows of words, not split as the rest are, at the top of a file without a header.
func (n *sniffer) titleRows() int {
	for i, row := range n.rows[:len(n.rows)-1] {
		cells := filledCells(row.text, n.delimiter)
		prose := len(cells) == 1 && bytes.ContainsAny(cells[0], " =") && !numeric.Match(bytes.Fields(cells[0])[0])
		if n.delimiter == blanks {
			prose = len(cells) != n.width && len(cells) > 0 && !numeric.Match(cells[0]) && n.numberColumns(n.rows[len(n.rows)-1:], 1)[0]
		}
		if !prose {
			return i
		}
	}
	return len(n.rows) - 1
}

// headerInComment takes the columns from a line such as SNAP's "# FromNodeId ToNodeId".
func (n *sniffer) headerInComment() bool {
	for _, comment := range slices.Backward(n.preamble) {
		for _, delimiter := range []byte{n.delimiter, blanks} {
			cells := filledCells(bytes.TrimLeft(comment, "#% \t"), delimiter)
			if found := n.shape.match(cells, n.chosen); n.shape.isComplete(found) && len(cells) == n.width && n.options.Header != "no" {
				n.columns = found
				if !isPlainComment(comment) {
					n.header = comment
				}
				return true
			}
		}
	}
	return false
}

var numeric = regexp.MustCompile(`^[+-]?\d[\d.,:/ TZe+-]*$`)

// standsOverNumbers reports whether a row is all words while some column below it is all numbers or dates.
func (n *sniffer) standsOverNumbers(top int) bool {
	cells, below := filledCells(n.rows[top].text, n.delimiter), n.rows[top+1:]
	if len(below) == 0 || slices.ContainsFunc(cells, numeric.Match) {
		return false
	}
	numbers := n.numberColumns(below, max(2, len(cells)))
	// One column of numbers is not enough where it holds vertices: "ada bo" may well precede "bo 7".
	if n.shape == edgeShape && numbers[0] && numbers[1] && len(below) > 1 {
		return true
	}
	for column := range cells {
		if (len(cells) > 2 || n.shape != edgeShape) && len(cells[column]) > 0 && numbers[column] {
			return true
		}
	}
	return false
}

// numberColumns reports, for each of the first columns, whether there are rows and all have a number there.
func (n *sniffer) numberColumns(rows []sampled, width int) []bool {
	numbers := slices.Repeat([]bool{len(rows) > 0}, width)
	for _, row := range rows {
		cells := filledCells(row.text, n.delimiter)
		for column := range numbers {
			numbers[column] = numbers[column] && column < len(cells) && numeric.Match(cells[column])
		}
	}
	return numbers
}
