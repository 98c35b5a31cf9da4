package input

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"
)

// table reads the rows of a delimited file whose layout is known.
type table struct {
	*lines
	layout
	start int // the line on which the last row began
	cells [][]byte
}

// row returns the next row's cells, or io.EOF. They point into the arena of b.
// After a *Rejection it can go on with the following line.
func (t *table) row(b *builder) ([][]byte, error) {
	for {
		line, err := t.next()
		if t.start = t.number; err != nil {
			return nil, err
		}
		if len(line) > MaxRecordBytes {
			return nil, reject(ReasonLimit, "the line is longer than %d bytes", MaxRecordBytes)
		}
		if t.header != nil && bytes.Equal(line, t.header) { // as where files were joined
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
		if err := t.splitRow(b.keep("", line)); err != nil {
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
			row, err = t.splitMultiline(row)
		}
		if err != nil {
			return err
		}
	}
	if !utf8.Valid(row) {
		return reject(ReasonMalformed, "not UTF-8: save the file as UTF-8, or name its encoding, as in --encoding windows-1252")
	}
	t.cells = withoutEmptyTail(t.cells)
	return nil
}

// splitMultiline takes the lines that a quoted cell runs over. If the quote
// was a stray one it takes none, so that only one line is bad.
func (t *table) splitMultiline(first []byte) ([]byte, error) {
	row := bytes.Clone(first)
	for i := 0; len(row) <= 2*MaxTextBytes; i++ {
		line, err := t.peek(i)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if row = append(append(row, '\n'), line...); bytes.IndexByte(line, '"') < 0 {
			continue
		}
		if t.cells, err = splitCells(row, t.delimiter, t.cells[:0]); err == nil {
			t.skip(i + 1)
			return row, nil
		} else if !errors.Is(err, errOpenQuote) {
			break
		}
	}
	return nil, errOpenQuote
}

// isComment judges a line that begins with # or %, as a hashtag's row does too.
func (t *table) isComment(line []byte) (bool, error) {
	switch {
	case t.comments != "":
		return t.comments == "yes", nil
	case t.numbered || !t.couldBeRow(line):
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
