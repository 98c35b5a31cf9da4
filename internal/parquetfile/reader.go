// Package parquetfile writes tables as Parquet, and reads Parquet as rows of text.
package parquetfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// Reader reads a file row by row.
type Reader struct {
	// Cursors are those of the file's leaf columns, in order.
	Cursors []*Cursor
	// ByShoal is set for a file from a [Writer].
	ByShoal bool

	groups []parquet.RowGroup // that have not been begun
	left   int64              // rows in the current one
}

// Cursor is a column's cell in the row that was read last.
type Cursor struct {
	// Path names the column within any structs, and leaves out the levels that make up a list.
	Path   []string
	IsList bool
	// IsLiteral says that JSON would write the values without quotes.
	IsLiteral bool
	// Skip stops the reading of the column, whose cells are null from then on.
	Skip bool
	// Values has the cell's text: nothing for null, and a list's elements without those that are null.
	Values [][]byte

	format formatter
	text   []byte // holds Values
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	batch  [256]parquet.Value
	ahead  []parquet.Value // what is left of batch
}

// Open reads a file's footer.
func Open(file io.ReaderAt, size int64) (_ *Reader, err error) {
	defer explain(&err)
	f, err := parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(64<<10))
	if err != nil {
		return nil, err
	}
	r := &Reader{groups: f.RowGroups(), ByShoal: f.Schema().Name() == schemaName}
	r.addLeaves(f.Root(), nil)
	if len(r.Cursors) == 0 {
		return nil, errors.New("it has no columns")
	}
	return r, nil
}

// explain is deferred around the library, which panics on some damaged files.
func explain(err *error) {
	if failure := recover(); failure != nil {
		*err = fmt.Errorf("%v", failure)
	}
	if *err != nil && *err != io.EOF { //nolint:errorlint // a wrapped EOF means a file cut short
		*err = fmt.Errorf("the Parquet file is damaged, cut short or encrypted: %.200q", (*err).Error())
	}
}

func (r *Reader) addLeaves(group *parquet.Column, path []string) {
	for _, c := range group.Columns() {
		name := path
		// A list is a group around a repeated group around its element.
		wrapsList := c.Repeated() && len(group.Columns()) == 1 && len(path) > 0
		isElement := group.Repeated() && len(group.Columns()) == 1 && group.Name() == "list"
		if !wrapsList && !isElement {
			name = append(path[:len(path):len(path)], c.Name())
		}
		if !c.Leaf() {
			r.addLeaves(c, name)
			continue
		}
		cursor := &Cursor{Path: name, IsList: c.MaxRepetitionLevel() > 0}
		cursor.format, cursor.IsLiteral = formatterOf(c.Type())
		r.Cursors = append(r.Cursors, cursor)
	}
}

// Name returns the column's path with dots.
func (c *Cursor) Name() string { return strings.Join(c.Path, ".") }

// Next moves the cursors to the next row, or returns io.EOF.
func (r *Reader) Next() (err error) {
	defer explain(&err)
	for r.left <= 0 {
		if len(r.groups) == 0 {
			return io.EOF
		}
		for i, chunk := range r.groups[0].ColumnChunks() {
			r.Cursors[i].begin(chunk)
		}
		r.left, r.groups = r.groups[0].NumRows(), r.groups[1:]
	}
	r.left--
	for _, c := range r.Cursors {
		c.Values, c.text = c.Values[:0], c.text[:0]
		if c.Skip {
			continue
		}
		if err := c.readCell(); err != nil {
			return fmt.Errorf("column %s: %w", c.Name(), err)
		}
	}
	return nil
}

func (c *Cursor) begin(chunk parquet.ColumnChunk) {
	parquet.Release(c.page)
	if c.pages != nil {
		_ = c.pages.Close() // it only gives buffers back
	}
	c.pages, c.page, c.values, c.ahead = chunk.Pages(), nil, nil, nil
}

func (c *Cursor) readCell() error {
	for first := true; first || c.IsList; first = false {
		if len(c.ahead) == 0 {
			if err := c.refill(); errors.Is(err, io.EOF) && !first {
				return nil
			} else if err != nil {
				return err
			}
		}
		v := &c.ahead[0]
		if !first && v.RepetitionLevel() == 0 {
			break
		}
		c.ahead = c.ahead[1:]
		if start := len(c.text); !v.IsNull() {
			c.text = c.format(c.text, v)
			if len(c.text) > start || !c.IsLiteral {
				c.Values = append(c.Values, c.text[start:])
			}
		}
	}
	return nil
}

func (c *Cursor) refill() (err error) {
	for {
		if c.values != nil {
			n, err := c.values.ReadValues(c.batch[:])
			if n > 0 {
				c.ahead = c.batch[:n]
				return nil
			}
			if !errors.Is(err, io.EOF) {
				return cmp.Or(err, io.ErrNoProgress)
			}
		}
		parquet.Release(c.page)
		c.values = nil
		c.page, err = c.pages.ReadPage()
		if err != nil {
			return err
		}
		c.values = c.page.Values()
	}
}
