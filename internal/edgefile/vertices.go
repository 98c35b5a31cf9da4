package edgefile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"shoal/internal/input"
	"shoal/internal/output"
)

// ReadAssignment reads a file of vertices and their clusters, such as 'shoal
// export' writes. A vertex may come more than once. The slices are valid during
// the call. Of the options, only Encoding, Comments and FloatIDs apply.
func ReadAssignment(ctx context.Context, path string, o Options, yield func(vertex, cluster []byte) error) error {
	return ReadLevels(ctx, path, o, func(vertex []byte, ids [][]byte) error { return yield(vertex, ids[0]) })
}

// ReadLevels is ReadAssignment with a vertex's cluster, and then its subcluster and subsubcluster if it has them.
func ReadLevels(ctx context.Context, path string, o Options, yield func(vertex []byte, ids [][]byte) error) error {
	var ids [][]byte
	return readVertices(ctx, path, assignmentSchema, o, func(row *input.Draft) error {
		ids = ids[:0]
		for _, f := range levelFields {
			if len(row.Values[f]) == 0 {
				break
			}
			ids = append(ids, row.Values[f])
		}
		return yield(row.Values[input.FieldSrc], ids)
	})
}

// ReadContent is ReadAssignment for a file of vertices and their text, which may be empty.
func ReadContent(ctx context.Context, path string, o Options, yield func(vertex, text []byte) error) error {
	return readVertices(ctx, path, contentSchema, o, func(row *input.Draft) error {
		return yield(row.Values[input.FieldSrc], row.Values[input.FieldText])
	})
}

func readVertices(ctx context.Context, path string, s *schema, o Options, yield func(*input.Draft) error) error {
	parts, err := listParts(path)
	for i := 0; err == nil && i < len(parts); i++ {
		err = readVertexPart(ctx, parts[i], s, Options{Comments: o.Comments, FloatIDs: o.FloatIDs, Encoding: o.Encoding}, yield)
	}
	return err
}

func readVertexPart(ctx context.Context, p part, s *schema, o Options, yield func(*input.Draft) error) error {
	l, err := openLines(ctx, p, &o)
	if err != nil {
		return err
	}
	defer l.close()
	next, err := openVertices(l, s, &o)
	if err != nil {
		return fmt.Errorf("%s: %w", l.name, err)
	}
	for ctx.Err() == nil {
		row, err := next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case len(row.Values[input.FieldSrc]) == 0:
			err = errors.New("the vertex is missing")
		case len(row.Values[s.second]) == 0 && s == assignmentSchema:
			err = fmt.Errorf("the cluster of %s is missing", output.Excerpt(row.Values[input.FieldSrc]))
		default:
			if err = row.CheckLengths(); err == nil {
				err = yield(row)
			}
		}
		if err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", l.name, atLine(l.number, err)))
		}
	}
	return ctx.Err()
}

// openVertices returns the function that reads the next row.
func openVertices(l *lines, s *schema, o *Options) (next func() (*input.Draft, error), _ error) {
	isJSON, err := l.holdsJSON()
	if err != nil {
		return nil, err
	}
	if isJSON {
		var paths input.Paths
		paths[input.FieldSrc], paths[s.second] = s.pairs[0][0], s.pairs[0][1]
		for f, names := range s.optional {
			paths[f] = names
		}
		read := input.NewFieldReader(paths)
		return func() (*input.Draft, error) {
			line, err := l.nextJSON()
			if err != nil {
				return nil, err
			}
			return read(line)
		}, nil
	}
	t, err := openTable(l, s, o)
	if err != nil {
		return nil, err
	}
	// Only Shoal's own two layouts hold its escapes. In anyone else's file a name is as it stands.
	t.escaped = s == assignmentSchema && t.numbers[input.FieldDst] && (ownHeader.MatchString(t.header) || t.isBareTSV())
	if s == assignmentSchema && t.isBareTSV() && t.width <= 1+len(levelFields) {
		for level, f := range levelFields[:t.width-1] {
			t.columns[f] = 1 + level
		}
	}
	return (&vertexTable{table: t}).read, nil
}

var ownHeader = regexp.MustCompile(`^vertex(,cluster(,|$)|\tcluster\t)`)

func (t *table) isBareTSV() bool { return t.header == "" && t.delimiter == "\t" }

// vertexTable reads rows of a vertex and its cluster or text.
type vertexTable struct {
	*table
	row     input.Draft
	rows    int
	highest int // of the clusters so far that are numbers
}

func (t *vertexTable) read() (_ *input.Draft, err error) {
	if err := t.nextRow(); err != nil {
		return nil, err
	}
	if t.schema == assignmentSchema {
		if err := t.checkCluster(); err != nil {
			return nil, err
		}
	}
	column := t.columns[t.schema.second]
	vertex, value := t.cell(t.columns[input.FieldSrc]), t.cell(column)
	switch cells := len(t.cells); {
	case t.schema == contentSchema && cells > column+1 && (t.header == "" || column == t.width-1):
		value = bytes.Join(t.cells[column:], []byte(" ")) // text in the last column may hold the separator
	case t.header == "" && cells > 2 && !t.hasOnlyLevels(), cells > t.width:
		return nil, fmt.Errorf("%d cells: want a vertex and its cluster, or a header that names those two columns", cells)
	}
	if t.options.FloatIDs == "integer" && len(vertex) > 0 && t.mayBeRewritten(input.FieldSrc, vertex) {
		vertex, err = t.restoreName(input.FieldSrc, vertex)
	}
	t.row.Values[input.FieldSrc], t.row.Values[t.schema.second] = vertex, value
	for _, f := range levelFields[1:] {
		t.row.Values[f] = t.cell(t.columns[f])
	}
	return &t.row, err
}

// hasOnlyLevels reports whether all the row's cells after the vertex are the integer IDs of nested clusters.
func (t *vertexTable) hasOnlyLevels() bool {
	return len(t.cells) == t.columns.count() && !slices.ContainsFunc(t.cells[1:], func(cell []byte) bool {
		return len(bytes.Trim(cell, "0123456789")) > 0
	})
}

func (t *vertexTable) checkCluster() error {
	vertex, cluster := t.cell(t.columns[input.FieldSrc]), t.cell(t.columns[input.FieldDst])
	if len(cluster) > 0 && t.isMissing(input.FieldDst, cluster) {
		return fmt.Errorf("the cluster of %s is %s, which stands for a missing value", output.Excerpt(vertex), output.Excerpt(cluster))
	}
	// A sum or a count passes every cluster's number. In another cluster, "Total" is a vertex.
	number, err := strconv.Atoi(string(cluster))
	if (err != nil || number > t.highest) && t.rows > 1 && t.isTotals() {
		return errTotals
	}
	t.rows, t.highest = t.rows+1, max(t.highest, number)
	return nil
}
