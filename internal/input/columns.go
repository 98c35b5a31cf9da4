package input

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// shape is what a kind of table holds, and what people call its columns.
type shape struct {
	first, second []string // names of the two columns that every row has, best first
	secondField   field
	optional      map[field][]string
	hashRows      bool // a line like "#tag 7" is a row, not a doubt
}

var edgeShape = &shape{
	first: strings.Fields(`src source from fromnode sourcenode srcnode fromuser sourceuser follower sender author actor
		origin start head node1 nodea user1 usera vertex1 id1 u user`),
	second: strings.Fields(`dst target to tonode targetnode dstnode touser targetuser dest destination tgt followee followed
		following recipient receiver friend end tail node2 nodeb user2 userb vertex2 id2 v item`),
	secondField: fieldDst,
	optional: map[field][]string{
		fieldTime:   strings.Fields("time timestamp ts unixts unixtime eventtime datetime createdat date tsms"),
		fieldWeight: strings.Fields("weight count rating sign"),
		fieldID:     {"id"},
		fieldGraph:  {"graph"},
		fieldText:   {"text"},
		fieldOp:     {"op"},
	},
}

var vertexNames = strings.Fields("vertex node user account member src author id name")

var assignmentShape = &shape{
	first:       vertexNames,
	second:      strings.Fields("cluster community modularityclass group class partition label category truth"),
	secondField: fieldDst,
	hashRows:    true,
}

var contentShape = &shape{
	first:       vertexNames,
	second:      strings.Fields("text content terms words tags bio description body"),
	secondField: fieldText,
	hashRows:    true,
}

// columns gives each field's position in a row, or absent.
type columns [fieldCount]int

const absent = -1

func noColumns() (c columns) {
	for f := range c {
		c[f] = absent
	}
	return c
}

// foldName makes "Source ID", "source_id" and "sourceId" one name.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// match finds the columns that a row names, if it is a header.
func (s *shape) match(header [][]byte, chosen renames) columns {
	names := make([]string, len(header))
	for i, cell := range header {
		names[i] = foldName(string(cell))
	}
	c := noColumns()
	claim := func(f field, wanted []string, suffixes ...string) {
		for _, name := range wanted {
			for _, suffix := range suffixes {
				if i := slices.Index(names, foldName(name)+suffix); i >= 0 && c[f] == absent && !slices.Contains(c[:], i) {
					c[f] = i
				}
			}
		}
	}
	for f := range fieldCount {
		claim(f, chosen[f], "")
	}
	for f := range fieldCount {
		switch {
		case chosen[f] != nil:
		case f == fieldSrc:
			claim(f, s.first, "", "id", "name")
		case f == s.secondField:
			claim(f, s.second, "", "id", "name")
		default:
			claim(f, s.optional[f], "")
		}
	}
	return c
}

func (s *shape) isComplete(c columns) bool {
	return c[fieldSrc] != absent && c[s.secondField] != absent
}

// parseColumns reads --columns.
func parseColumns(names []string) (columns, error) {
	c := noColumns()
	for i, name := range names {
		if name = strings.TrimSpace(name); name == "-" || name == "_" || name == "" {
			continue
		}
		f := slices.Index(edgeShape.match([][]byte{[]byte(name)}, renames{}).list(), 0)
		if f < 0 {
			return c, fmt.Errorf("--columns: %q is not one of %s, or - for a column to ignore", name, strings.Join(fieldNames[:], ", "))
		}
		if c[f] != absent {
			return c, fmt.Errorf("--columns names %s twice", field(f))
		}
		c[f] = i
	}
	if !edgeShape.isComplete(c) {
		return c, errors.New("--columns needs src and dst, as in --columns src,dst,time")
	}
	return c, nil
}

func (c columns) list() []int { return c[:] }

// describe writes the columns of a row this wide as --columns would take them.
func (c columns) describe(width int) string {
	names := slices.Repeat([]string{"-"}, max(width, slices.Max(c[:])+1))
	for f, i := range c {
		if i != absent {
			names[i] = fieldNames[f]
		}
	}
	return strings.Join(names, ",")
}
