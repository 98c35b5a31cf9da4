package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
)

// ReadAssignment reads a file of vertices and their clusters, such as 'shoal
// export' writes. A vertex may come more than once. The slices are valid during
// the call. Of the options, only Encoding, Comments and FloatIDs apply.
func ReadAssignment(ctx context.Context, path string, o Options, yield func(vertex, cluster []byte) error) error {
	return readVertices(ctx, path, assignmentShape, o, yield)
}

// ReadContent is ReadAssignment for a file of vertices and their text, which may be empty.
func ReadContent(ctx context.Context, path string, o Options, yield func(vertex, text []byte) error) error {
	return readVertices(ctx, path, contentShape, o, yield)
}

func readVertices(ctx context.Context, path string, s *shape, o Options, yield func(vertex, value []byte) error) error {
	l, err := openLines(path, o.Encoding)
	if err != nil {
		return err
	}
	defer l.close()
	f, err := newVertexFile(l, s, Options{Comments: o.Comments, FloatIDs: o.FloatIDs})
	for err == nil {
		var vertex, value []byte
		if vertex, value, err = f.next(); err == nil {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err = yield(vertex, value); err != nil {
				err = atLine(l.number, err)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("%s: %w", l.name, err)
}

// vertexFile reads rows of a vertex and one thing about it.
type vertexFile struct {
	builder
	lines *lines
	shape *shape
	table *table // nil for JSON Lines
	json  jsonReader

	rows    int
	highest int64 // of the clusters so far that are numbers
}

func newVertexFile(l *lines, s *shape, o Options) (*vertexFile, error) {
	f := &vertexFile{lines: l, shape: s}
	isJSON, err := l.holdsJSON()
	if err != nil {
		return nil, err
	}
	if !isJSON {
		f.table, err = openTable(l, s, o)
		return f, err
	}
	var paths renames
	paths[fieldSrc], paths[s.secondField] = s.pairs[0].first, s.pairs[0].second
	f.json = jsonReader{builder: &f.builder, root: newMemberTree(paths)}
	return f, nil
}

func (f *vertexFile) next() (vertex, value []byte, err error) {
	f.arena = f.arena[:0]
	read := f.readJSON
	if f.table != nil {
		read = f.readRow
	}
	err = read()
	vertex, value = f.values[fieldSrc], f.values[f.shape.secondField]
	switch {
	case err != nil:
	case len(vertex) == 0:
		err = reject(ReasonMissing, "the vertex is missing")
	case len(value) == 0 && f.shape == assignmentShape:
		err = reject(ReasonMissing, "the cluster of %s is missing", excerpt(vertex))
	default:
		err = f.checkLengths()
	}
	if _, rejected := errors.AsType[*Rejection](err); rejected {
		err = atLine(f.lines.number, err)
	}
	return vertex, value, err
}

func (f *vertexFile) readJSON() error {
	line, err := f.lines.nextJSON()
	if err != nil {
		return err
	}
	return f.json.read(line)
}

func (f *vertexFile) readRow() error {
	t := f.table
	cells, err := t.row(&f.builder)
	if err != nil {
		return err
	}
	f.reset()
	for field, column := range t.columns {
		if column != absent && column < len(cells) {
			f.values[field] = cells[column]
		}
	}
	switch column := t.columns[f.shape.secondField]; {
	case f.shape == contentShape && len(cells) > column+1 && (t.header == nil || column == t.width-1):
		f.values[fieldText] = bytes.Join(cells[column:], []byte(" ")) // text in the last column may hold the separator
	case t.header == nil && len(cells) > 2, len(cells) > t.width:
		return reject(ReasonMalformed, "%d cells: want a vertex and its cluster, or a header that names those two columns", len(cells))
	}
	if vertex := f.values[fieldSrc]; t.floatIDs == "integer" && len(vertex) > 0 && t.mayBeDamaged(fieldSrc, vertex) {
		if f.values[fieldSrc], err = t.undamaged(fieldSrc, vertex); err != nil {
			return err
		}
	}
	if cluster := f.values[fieldDst]; len(cluster) > 0 {
		return f.checkCluster(cluster)
	}
	return nil
}

func (f *vertexFile) checkCluster(cluster []byte) error {
	if f.table.standsForNothing(fieldDst, cluster) {
		return reject(ReasonMissing, "the cluster of %s is %s, which stands for a missing value", excerpt(f.values[fieldSrc]), excerpt(cluster))
	}
	// A sum or a count passes every cluster's number. In another cluster, "Total" is a vertex.
	number, isDigits := parseDigits(cluster)
	if (!isDigits || number > f.highest) && f.rows > 1 && f.table.isTotals() {
		return errTotals
	}
	if f.rows++; isDigits {
		f.highest = max(f.highest, number)
	}
	return nil
}
