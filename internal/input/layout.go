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
	width     int              // the most cells that a row may have
	header    []byte           // the header's line, if there is one
	comments  string           // --comments
	floatIDs  string           // --float-ids
	idChosen  bool             // a flag names the id column
	numbers   [fieldCount]bool // of the two needed columns: whether the file has had only numbers there
	first     *firstRow        // nil unless it is in doubt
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
	n := &sniffer{table: table{lines: l, layout: layout{shape: s, comments: o.Comments, floatIDs: o.FloatIDs}}, options: o}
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
		case len(line) > MaxRecordBytes && !n.options.SkipBadLines:
			return nil // the reading ends here, and the line may never
		case len(line) > MaxRecordBytes || isEmptyRow(text):
		case !startsComment(text) || n.comments == "no" || spreadsheetError.Match(text):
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
	default:
		var found bool
		if found, err = n.findHeader(); !found && err == nil {
			err = n.withoutKnownHeader()
		}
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
	for _, f := range []field{fieldSrc, n.shape.secondField} {
		n.numbers[f] = n.holdsNumbers(n.columns[f])
	}
	n.idChosen = n.chosen[fieldID] != nil || len(n.options.Columns) > 0
	n.bipartite = n.bipartite || n.options.Bipartite
	return n.checkDates()
}

// holdsNumbers reports whether a column has numbers and no name.
func (n *sniffer) holdsNumbers(column int) (numbers bool) {
	for _, row := range n.rows {
		switch cells := filledCells(row.text, n.delimiter); {
		case column >= len(cells) || len(cells[column]) == 0 || missingValue.Match(cells[column]):
		case numeric.Match(cells[column]):
			numbers = true
		default:
			return false
		}
	}
	return numbers
}

var (
	// dateAsNumber is a spreadsheet's count of days, from 1954 to 2064, or a date without its hyphens.
	dateAsNumber = regexp.MustCompile(`^([2-5]\d{4}([.,]\d+)?|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d)$`)
	plainNumber  = regexp.MustCompile(`^\d+([.,]\d+)?$`)
)

// checkDates stops at a named column whose only numbers are such as 46082.5 or 20260301, which as Unix times fall in 1970.
func (n *sniffer) checkDates() error {
	column := n.columns[fieldTime]
	if column == absent || n.header == nil || n.options.TimeUnit != "" || n.options.TimeFormat != "" {
		return nil
	}
	var doubt error
	for _, row := range slices.Backward(n.rows) {
		switch cells := filledCells(row.text, n.delimiter); {
		case column >= len(cells):
		case dateAsNumber.Match(cells[column]):
			doubt = atLine(row.index+1, fmt.Errorf("the time %s may be a date or a spreadsheet's count of days: export it as 2026-03-01, or use --time-format %%Y%%m%%d or --time-unit s", excerpt(cells[column])))
		case plainNumber.Match(cells[column]):
			return nil
		}
	}
	return doubt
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
	if len(n.tried) > 1 && n.shape == edgeShape && (best == ',' && allMatch(rows, commaInThirdCell) ||
		best == '\t' && allMatch(rows, spacedNumbers) && slices.ContainsFunc(rows, func(row sampled) bool { return spaceInRow.Match(row.text) })) {
		return blanks
	}
	return best
}

var (
	spacedNumbers = regexp.MustCompile(`^[\d.\s]+$`)
	spaceInRow    = regexp.MustCompile(`^\s*\d+ +\d`)
	// commaInThirdCell is "1 2 0,5", or NetworkX's "a b {'weight': 3, 'year': 2026}".
	commaInThirdCell = regexp.MustCompile(`^\s*(\d+ +\d+ +[+-]?\d|[^\s,]+ [^\s,]+ \{)`)
)

func allMatch(rows []sampled, pattern *regexp.Regexp) bool {
	return !slices.ContainsFunc(rows, func(row sampled) bool { return !pattern.Match(row.text) })
}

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

// ignored lists the names in the header that no field is read from.
func (l *layout) ignored() string {
	var names []string
	for i, name := range filledCells(l.header, l.delimiter) {
		if len(name) > 0 && !slices.Contains(l.columns[:], i) {
			names = append(names, excerpt(name))
		}
	}
	const most = 8
	if len(names) > most {
		names = append(names[:most], "...")
	}
	return strings.Join(names, ", ")
}

// describe says how the rows are read, for people.
func (l *layout) describe() string {
	separator := map[byte]string{'\t': "tabs", ',': "commas", ';': "semicolons", blanks: "spaces"}[l.delimiter]
	return strings.TrimSpace(fmt.Sprintf("%s columns %s, separated by %s",
		l.format, l.columns.describe(l.width), cmp.Or(separator, excerpt(string(l.delimiter)))))
}
