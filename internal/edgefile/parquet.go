package edgefile

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"shoal/internal/input"
	"shoal/internal/parquetfile"
)

// parquetMark begins a Parquet file: its magic, and the first byte of a page or of the footer.
const parquetMark = "PAR1\x15"

// parquetLines shows a Parquet file as lines of CSV, or of JSON for a mapping.
// So it is read by the same rules as an export of it would be.
type parquetLines struct {
	file    *parquetfile.Reader
	columns []*parquetfile.Cursor // the file's, and then its partition's
	line    []byte
	json    jx.Encoder
}

// openParquet returns nil if a file is not Parquet. It goes by the content too, as warehouses often write no extension.
func openParquet(file *os.File, p part) (*parquetLines, error) {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	head := make([]byte, len(parquetMark))
	_, _ = file.ReadAt(head, 0) // a shorter file does not match
	if string(head) != parquetMark && !strings.HasSuffix(strings.ToLower(p.path), ".parquet") {
		return nil, nil
	}
	reader, err := parquetfile.Open(file, info.Size())
	if err != nil {
		return nil, err
	}
	l := &parquetLines{file: reader}
	for _, c := range reader.Cursors {
		c.Skip = strings.HasPrefix(c.Name(), "__index_level_") // pandas' row numbers
		if !c.Skip {
			l.columns = append(l.columns, c)
		}
	}
	names, values := p.partitionColumns()
	for i, name := range names {
		if !slices.ContainsFunc(l.columns, func(c *parquetfile.Cursor) bool { return c.Name() == name }) {
			l.columns = append(l.columns, &parquetfile.Cursor{Path: []string{name}, Values: [][]byte{[]byte(values[i])}})
		}
	}
	return l, nil
}

// showAsTable puts a header before the rows, as line 0 so that lines are numbered as rows are.
func (p *parquetLines) showAsTable(l *lines, o *Options) {
	var header []byte
	for _, c := range p.columns {
		header = append(appendQuoted(header, []byte(c.Name())), ',')
	}
	l.number, l.ahead, l.read = -1, [][]byte{bytes.TrimSuffix(header, []byte(","))}, p.readCSV
	o.Delimiter, o.Header, o.Comments = ",", "yes", "no"
}

// keepOnly stops the decoding of the columns that no field comes from.
func (p *parquetLines) keepOnly(used columns) {
	for i, c := range p.columns {
		c.Skip = !slices.Contains(used[:], i)
	}
}

func (p *parquetLines) isList(column int) bool {
	return p != nil && uint(column) < uint(len(p.columns)) && p.columns[column].IsList
}

func (p *parquetLines) readCSV() ([]byte, error) {
	if err := p.file.Next(); err != nil {
		return nil, err
	}
	p.line = p.line[:0]
	for i, c := range p.columns {
		if i > 0 {
			p.line = append(p.line, ',')
		}
		switch {
		case c.IsList && !c.Skip:
			p.json.Reset()
			p.encodeList(c, false)
			p.line = appendQuoted(p.line, p.json.Bytes())
		case len(c.Values) == 0:
		case c.IsLiteral:
			p.line = append(p.line, c.Values[0]...)
		default:
			p.line = appendQuoted(p.line, c.Values[0])
		}
	}
	return p.line, nil
}

func appendQuoted(dst, cell []byte) []byte {
	// A cell this long is rejected if it is read. If it is not, it must not push its row over the limit.
	if most := 2 * input.MaxEventBytes; len(cell) > most {
		cell = bytes.ToValidUTF8(cell[:most], nil)
	}
	if bytes.IndexByte(cell, '"') >= 0 {
		cell = bytes.ReplaceAll(cell, []byte(`"`), []byte(`""`))
	}
	return append(append(append(dst, '"'), cell...), '"')
}

// splitJSONList is splitList for the lists that readCSV writes, in which a name may hold any character.
func splitJSONList(names [][]byte, cell []byte) ([][]byte, error) {
	err := jx.DecodeBytes(cell).Arr(func(d *jx.Decoder) error {
		name, err := d.StrAppend(nil)
		names = append(names, name)
		return err
	})
	if err != nil {
		err = input.Reject(input.ReasonLimit, "the dst list is too long")
	}
	return names, err
}

func (p *parquetLines) readJSON() ([]byte, error) {
	if err := p.file.Next(); err != nil {
		return nil, err
	}
	p.json.Reset()
	p.encodeObject(p.columns, 0)
	return p.json.Bytes(), nil
}

// encodeObject writes the columns of one struct. A list of structs becomes a struct of lists.
func (p *parquetLines) encodeObject(members []*parquetfile.Cursor, depth int) {
	p.json.ObjStart()
	for len(members) > 0 {
		c, count := members[0], 1
		p.json.FieldStart(c.Path[depth])
		switch {
		case len(c.Path) > depth+1:
			for count < len(members) && len(members[count].Path) > depth+1 && members[count].Path[depth] == c.Path[depth] {
				count++
			}
			p.encodeObject(members[:count], depth+1)
		case c.IsList:
			p.encodeList(c, c.IsLiteral)
		case len(c.Values) == 0:
			p.json.Null()
		default:
			p.encodeValue(c.Values[0], c.IsLiteral)
		}
		members = members[count:]
	}
	p.json.ObjEnd()
}

func (p *parquetLines) encodeList(c *parquetfile.Cursor, isLiteral bool) {
	p.json.ArrStart()
	for _, value := range c.Values {
		p.encodeValue(value, isLiteral)
	}
	p.json.ArrEnd()
}

func (p *parquetLines) encodeValue(value []byte, isLiteral bool) {
	if isLiteral {
		p.json.Raw(value)
	} else {
		p.json.ByteStr(value)
	}
}
