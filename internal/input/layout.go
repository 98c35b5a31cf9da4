package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	// sampleRows is how many rows are looked at to work out a layout.
	sampleRows       = 20
	maxPreambleLines = 10_000
)

// delimiters are tried in this order. A semicolon beats a comma, which may be a decimal one.
var delimiters = []byte{'\t', ';', ',', '|', blanks}

// layout is how a table's rows are to be read.
type layout struct {
	shape     *shape
	delimiter byte
	columns   columns
	width     int    // the most cells that a row may have
	header    []byte // the header's line, if there is one
	comments  string // --comments
	numbered  bool   // vertices are numbers, so no row begins with # or %
	banner
}

// sampled is a row at the top of a file.
type sampled struct {
	index, last int // of its first and last line, counted from 0
	text        []byte
}

// sniffer works out a layout from the top of a file. It never guesses what a column means.
type sniffer struct {
	table
	options  Options
	chosen   renames
	tried    []byte // the delimiters to consider
	rows     []sampled
	preamble [][]byte // the comments above the first row
}

// openTable works out the layout and leaves l at the first row.
func openTable(l *lines, s *shape, o Options) (*table, error) {
	n := &sniffer{table: table{lines: l, layout: layout{shape: s, comments: o.Comments}}, options: o}
	var err error
	if n.chosen, err = parseRenames(o.Fields); err != nil {
		return nil, err
	}
	if n.tried, err = parseDelimiter(o.Delimiter); err != nil {
		return nil, err
	}
	if err := n.sample(); err != nil {
		return nil, err
	}
	if err := n.sniff(); err != nil {
		return nil, err
	}
	return &n.table, nil
}

func parseDelimiter(name string) ([]byte, error) {
	named := map[string]string{"tab": "\t", `\t`: "\t", "space": " ", "comma": ",", "semicolon": ";"}
	switch name = cmp.Or(named[name], name); {
	case name == "":
		return delimiters, nil
	case len(name) > 1 || name == `"`:
		return nil, fmt.Errorf("--delimiter %q: want one ASCII character, tab or space", name)
	}
	return []byte(name), nil
}

func (n *sniffer) sample() error {
	var hashed []sampled
	for i := 0; len(n.rows) < sampleRows && i < maxPreambleLines; i++ {
		line, err := n.peek(i)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		index := i
		if row, more := n.wholeRow(line, i); more > 0 {
			line, i = row, i+more
		}
		switch text := bytes.TrimSpace(line); {
		case bytes.IndexByte(line, 0) >= 0 && len(n.rows) == 0:
			return atLine(i+1, errors.New("not text: compressed files need the extension .gz or .zst, and UTF-16 a byte-order mark or --encoding"))
		case len(line) > MaxRecordBytes || len(bytes.Trim(text, ",;|\t \"")) == 0:
		case !startsComment(text) || n.comments == "no":
			n.rows = append(n.rows, sampled{index, i, line})
		case len(n.rows) == 0:
			n.preamble = append(n.preamble, text)
			if !isPlainComment(text) && n.comments == "" {
				hashed = append(hashed, sampled{index, i, line})
			}
		}
	}
	if len(n.rows) == 0 && parseBanner(n.preamble).format == "" {
		n.rows, n.preamble = hashed, nil // all hashtags, perhaps
	}
	return nil
}

// wholeRow continues line i if a quoted cell runs on from it under some delimiter.
func (n *sniffer) wholeRow(line []byte, i int) (row []byte, more int) {
	for _, delimiter := range n.tried {
		if _, err := splitCells(line, delimiter, nil); errors.Is(err, errOpenQuote) && !startsComment(line) {
			if row, more = n.continueRow(line, i+1, delimiter); more > 0 {
				break
			}
		}
	}
	return row, more
}

func (n *sniffer) sniff() (err error) {
	n.delimiter, n.columns = n.tried[0], noColumns()
	if n.shape == edgeShape {
		n.banner = parseBanner(n.preamble)
	}
	switch {
	case len(n.rows) == 0:
		n.columns[fieldSrc], n.columns[n.shape.secondField], n.width = 0, 1, 2
	case n.format != "":
		err = n.followBanner()
	case !n.findHeader():
		err = n.withoutKnownHeader()
	}
	if err != nil {
		return err
	}
	if len(n.options.Columns) > 0 {
		n.width = max(n.width, len(n.options.Columns))
		if n.columns, err = parseColumns(n.options.Columns); err != nil {
			return err
		}
	}
	for f, names := range n.chosen {
		if len(names) > 0 && n.columns[f] == absent && len(n.rows) > 0 {
			return fmt.Errorf("--field %s=%s: the header has no such column", field(f), names[0])
		}
	}
	n.numbered = len(n.rows) > 0 && n.areNumbers(n.rows, n.columns[fieldSrc]) && !n.shape.hashRows
	return nil
}

// findHeader looks for a row that names both needed columns. What stands above it is a title.
func (n *sniffer) findHeader() bool {
	if n.options.Header == "no" {
		return false
	}
	for i, row := range n.rows {
		for _, delimiter := range n.tried {
			cells := filledCells(row.text, delimiter)
			found := n.shape.match(cells, n.chosen)
			// "u v" is as likely an edge as a header, unless numbers follow.
			if n.shape.isComplete(found) && n.heads(i, delimiter, len(cells)) &&
				(len(cells[found[fieldSrc]]) > 1 || n.chosen[fieldSrc] != nil || n.endsInNumbers(delimiter)) {
				n.delimiter, n.columns = delimiter, found
				n.takeHeader(i)
				return true
			}
		}
	}
	return false
}

// heads reports whether row i can be the header: a title such as "from Ada to Bo"
// does not split as the rows below do, and a row of data has rows like it above.
func (n *sniffer) heads(i int, delimiter byte, width int) bool {
	below := n.rows[min(i+1, len(n.rows)-1):]
	if n.bestDelimiter(below) != delimiter || delimiter == blanks && commonWidth(below, delimiter) != width {
		return false
	}
	alike := 0
	for _, above := range n.rows[:i] {
		if len(filledCells(above.text, delimiter)) == width {
			alike++
		}
	}
	setApart := i > 0 && n.rows[i-1].last+1 < n.rows[i].index
	return alike == 0 || alike < i || setApart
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
		return atLine(first.index+1, fmt.Errorf("%s is one column, and two are needed: name the separator with --delimiter", excerpt(first.text)))
	}
	if n.headerInComment() {
		return nil
	}
	named := n.shape.match(cells, n.chosen)
	isHeader := n.options.Header == "yes" || n.options.Header == "" && n.standsOverNumbers(top)
	positional := len(n.options.Columns) > 0 || n.shape != edgeShape || n.width == 2
	switch {
	case n.hasChosen():
		return atLine(first.index+1, fmt.Errorf("the header %s lacks a src or dst column: check --field", excerpt(first.text)))
	case isHeader && !positional:
		return atLine(first.index+1, fmt.Errorf("the header %s does not say which columns are the ends of an edge: use --field src=COLUMN --field dst=COLUMN", excerpt(first.text)))
	case !isHeader && n.options.Header == "" && n.shape == edgeShape && named != noColumns() && n.isWordy(cells):
		return atLine(first.index+1, fmt.Errorf("%s may be a header or an edge: use --field src=COLUMN --field dst=COLUMN, --header yes or --header no", excerpt(first.text)))
	case !positional:
		return atLine(first.index+1, unnamedColumns(first.text, n.width))
	}
	n.columns[fieldSrc], n.columns[n.shape.secondField] = 0, 1
	if n.rows = n.rows[top:]; isHeader {
		n.takeHeader(0)
	}
	return nil
}

func (n *sniffer) hasChosen() bool {
	return len(n.options.Columns) == 0 && (n.chosen[fieldSrc] != nil || n.chosen[fieldDst] != nil)
}

// isWordy reports whether a row has no number and no one-letter name, as a header has not.
func (n *sniffer) isWordy(cells [][]byte) bool {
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
			prose = len(cells) != n.width && len(cells) > 0 && !numeric.Match(cells[0]) && n.areNumbers(n.rows[len(n.rows)-1:], 0)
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
	// One column of numbers is not enough where it holds vertices: "ada bo" may well precede "bo 7".
	if n.shape == edgeShape && n.areNumbers(below, 0) && n.areNumbers(below, 1) && len(below) > 1 {
		return true
	}
	for column := range cells {
		if (len(cells) > 2 || n.shape != edgeShape) && len(cells[column]) > 0 && n.areNumbers(below, column) {
			return true
		}
	}
	return false
}

func (n *sniffer) areNumbers(rows []sampled, column int) bool {
	return !slices.ContainsFunc(rows, func(row sampled) bool {
		cells := filledCells(row.text, n.delimiter)
		return column >= len(cells) || !numeric.Match(cells[column])
	})
}

// bestDelimiter picks the first delimiter that splits most rows. Blanks come
// last, since names hold them, unless they alone split every row of numbers.
func (n *sniffer) bestDelimiter(rows []sampled) byte {
	best, most := n.tried[len(n.tried)-1], 0
	for _, delimiter := range n.tried {
		split := 0
		for _, row := range rows {
			if cells, err := splitCells(row.text, delimiter, nil); len(cells) > 1 || len(cells) == 1 && errors.Is(err, errOpenQuote) {
				split++
			}
		}
		if split > most && (delimiter != blanks || 3*most < split) {
			best, most = delimiter, split
		}
	}
	if best == '\t' && len(n.tried) > 1 && !slices.ContainsFunc(rows, func(row sampled) bool { return !spacedNumbers.Match(row.text) }) &&
		slices.ContainsFunc(rows, func(row sampled) bool { return spaceInRow.Match(row.text) }) && n.shape == edgeShape {
		return blanks
	}
	return best
}

var (
	spacedNumbers = regexp.MustCompile(`^[\d.\s]+$`)
	spaceInRow    = regexp.MustCompile(`^\s*\d+ +\d`)
)

// commonWidth is the number of cells that most rows have; of equals, that of the earlier row.
func commonWidth(rows []sampled, delimiter byte) (width int) {
	counts := map[int]int{}
	for _, row := range rows {
		w := len(filledCells(row.text, delimiter))
		if counts[w]++; w >= 2 && counts[w] > counts[width] || width < 2 {
			width = w
		}
	}
	return width
}

// lineError is an error about one line of a file.
type lineError struct {
	line int
	err  error
}

func atLine(line int, err error) error { return &lineError{line, err} }
func (e *lineError) Error() string     { return fmt.Sprintf("line %d: %v", e.line, e.err) }
func (e *lineError) Unwrap() error     { return e.err }

// describe says how the rows are read, for people.
func (l *layout) describe() string {
	separator := map[byte]string{'\t': "tabs", ',': "commas", ';': "semicolons", blanks: "spaces"}[l.delimiter]
	return strings.TrimSpace(fmt.Sprintf("%s columns %s, separated by %s",
		l.format, l.columns.describe(l.width), cmp.Or(separator, excerpt(string(l.delimiter)))))
}
