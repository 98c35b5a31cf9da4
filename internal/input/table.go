package input

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

// maxQuotedLines bounds the search for the end of a quoted cell.
const maxQuotedLines = 1000

// table reads the rows of a delimited file whose layout is known.
type table struct {
	*lines
	layout
	start   int      // the line on which the last row began
	cells   [][]byte // of that row, without the empty ones at its end
	written int      // how many it had with those
}

// ErrNotUTF8 rejects a row of a table.
var ErrNotUTF8 = reject(ReasonMalformed, "not UTF-8: save the file as UTF-8, or name its encoding, as in --encoding windows-1252")

// row returns the next row's cells, or io.EOF. They point into the arena of b.
// After a *Rejection it can go on with the following line.
func (t *table) row(b *builder) ([][]byte, error) {
	for {
		line, err := t.next()
		if t.start = t.number; err != nil {
			return nil, err
		}
		if len(line) > MaxRecordBytes {
			return nil, errTooLong
		}
		// Where files were joined, the mark and the header come again.
		if len(line) > 0 && line[0] == byteOrderMark[0] {
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		}
		if t.header != nil && bytes.Equal(line, t.header) {
			continue
		}
		if text := trim(line); len(text) == 0 {
			continue
		} else if startsComment(text) {
			if skip, err := t.isComment(text); err != nil {
				return nil, err
			} else if skip {
				continue
			}
		}
		if err := t.splitRow(b.keep(line)); err != nil {
			return nil, err
		}
		if len(t.cells) > 0 {
			return t.cells, nil
		}
	}
}

func (t *table) splitRow(row []byte) (err error) {
	if t.cells, err = splitCells(row, t.delimiter, t.cells[:0]); err != nil {
		if errors.Is(err, errOpenQuote) {
			row, err = t.splitOpenRow(row)
		}
		if err != nil {
			return err
		}
	}
	if !t.allUTF8 && !utf8.Valid(row) {
		return ErrNotUTF8
	}
	t.written, t.cells = len(t.cells), withoutEmptyTail(t.cells)
	return nil
}

// splitOpenRow takes the lines that a quoted cell runs over. If the quote was
// a stray one it takes none, so that at most one line is bad.
func (t *table) splitOpenRow(first []byte) ([]byte, error) {
	// Between tabs, text that opens a quote and is followed by a whole row is only text.
	next, _ := t.peek(0)
	literal := t.delimiter == '\t' && len(t.cells) == t.columns[fieldText] && bytes.Count(next, []byte("\t")) >= t.width-1
	if row, more := t.continueRow(first, 0, t.delimiter); more > 0 && !literal {
		t.skip(more)
		t.cells, _ = splitCells(row, t.delimiter, t.cells[:0])
		return row, nil
	}
	if t.delimiter != '\t' {
		return nil, errOpenQuote
	}
	t.cells = t.cells[:0]
	for cell := range bytes.SplitSeq(first, []byte("\t")) {
		t.cells = append(t.cells, trim(cell))
	}
	return first, nil
}

// continueRow joins to a line with an open quote the lines that close it, from
// the one that peek numbers from. It returns how many, or 0 if none do.
func (l *lines) continueRow(first []byte, from int, delimiter byte) (row []byte, more int) {
	row = bytes.Clone(first)
	for quoted := 0; len(row) <= 2*MaxTextBytes && quoted < maxQuotedLines; {
		line, err := l.peek(from + more)
		if more++; err != nil {
			break
		}
		if row = append(append(row, '\n'), line...); bytes.IndexByte(line, '"') < 0 {
			continue
		}
		quoted++
		if _, err := splitCells(row, delimiter, nil); err == nil {
			return row, more
		} else if !errors.Is(err, errOpenQuote) {
			break
		}
	}
	return nil, 0
}

// isComment judges a line that begins with # or %, as a hashtag's row does too.
func (t *table) isComment(line []byte) (bool, error) {
	switch {
	case spreadsheetError.Match(line):
		return false, nil
	case t.comments != "":
		return t.comments == "yes", nil
	case t.numbers[fieldSrc] && !t.shape.hashRows || !t.couldBeRow(line):
		return true, nil
	case t.shape.hashRows:
		return false, nil
	}
	return false, reject(ReasonMalformed, "%s may be a comment or a row: say which with --comments yes or --comments no", excerpt(line))
}

func (t *table) couldBeRow(line []byte) bool {
	cells := filledCells(line, t.delimiter)
	return !isPlainComment(line) && len(cells) >= 2 && (len(cells) == t.width || len(cells) < t.width && t.delimiter != blanks)
}

// isPlainComment reports whether a line begins as only comments do: "# ", "##", "%%".
func isPlainComment(line []byte) bool {
	return startsComment(line) && (len(line) == 1 || line[1] == ' ' || line[1] == '\t' || startsComment(line[1:]))
}
