package input

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// shape is what a kind of table holds, and what people call its columns.
type shape struct {
	pairs           []pair // best first
	secondField     field  // where the second of a pair goes; the first is fieldSrc
	optional        map[field][]string
	hashRows        bool   // a line like "#tag 7" is a row, not a doubt
	separatorAdvice string // for a file that seems to have one column
}

// pair is names that go together for the two columns that every row has.
// Pairing keeps the source in "source,user_id,friend_id" from passing for a vertex.
type pair struct{ first, second []string }

func namePair(first, second string) pair { return pair{strings.Fields(first), strings.Fields(second)} }

var edgeShape = &shape{
	pairs: []pair{
		namePair("src source srcnode sourcenode sourceuser", "dst target dest destination tgt dstnode targetnode targetuser"),
		namePair("follower", "followee followed following"),
		namePair("sender", "recipient receiver"),
		namePair("from fromnode fromuser", "to tonode touser"),
		namePair("node1 nodea user1 usera vertex1 id1", "node2 nodeb user2 userb vertex2 id2"),
		namePair("startid", "endid"),
		namePair("user author actor", "friend"),
		namePair("u", "v"),
	},
	secondField: fieldDst,
	optional: map[field][]string{
		fieldTime:   strings.Fields("time timestamp ts unixts unixtime eventtime datetime createdat date tsms"),
		fieldWeight: strings.Fields("weight count rating sign"),
		fieldID:     {"id"},
		fieldGraph:  {"graph"},
		fieldText:   {"text"},
		fieldOp:     {"op"},
	},
	separatorAdvice: "name the separator with --delimiter",
}

const (
	vertexNames     = "vertex node user person account member src author id name"
	usualSeparators = "put a tab or a comma between them"
)

var assignmentShape = &shape{
	pairs:           []pair{namePair(vertexNames, "cluster community modularityclass group class partition label category truth")},
	secondField:     fieldDst,
	hashRows:        true,
	separatorAdvice: usualSeparators,
}

var contentShape = &shape{
	pairs:           []pair{namePair(vertexNames, "text content terms words tags bio description body")},
	secondField:     fieldText,
	hashRows:        true,
	separatorAdvice: usualSeparators,
}

// columnWords are kinds and roles of vertex. They suggest a header, but not which column is which.
var columnWords = strings.Fields(vertexNames + ` col column field uid userid username handle login email entity character actor
	buyer seller customer supplier vendor client payer payee lender borrower caller callee parent child mentor mentee
	manager employee student teacher referrer referred inviter invitee citing cited origin destination ego alter`)

// columnNameWords is the most words that a column's name is taken to have.
const columnNameWords = 3

var word = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// hasColumnWord reports whether a cell reads like "Buyer", "shop_id" or "PersonA".
func hasColumnWord(cell []byte) bool {
	words := word.FindAll(cell, columnNameWords+1)
	return len(words) <= columnNameWords && slices.ContainsFunc(words, func(w []byte) bool {
		return slices.Contains(columnWords, strings.ToLower(string(w)))
	})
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

func (c columns) count() int {
	return len(slices.DeleteFunc(c[:], func(column int) bool { return column == absent }))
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
	h := headerMatch{columns: noColumns(), chosen: chosen}
	for _, cell := range header {
		h.names = append(h.names, foldName(string(cell)))
	}
	for f := range fieldCount {
		h.claim(f, chosen[f], "")
	}
	h.columns = s.matchPair(h)
	for f := range fieldCount {
		if chosen[f] == nil {
			h.claim(f, s.optional[f], "")
		}
	}
	return h.columns
}

// matchPair takes the best whole pair. Failing that it takes each end, such as
// "author,recipient", for which there is only one candidate.
func (s *shape) matchPair(h headerMatch) columns {
	ends := [2]field{fieldSrc, s.secondField}
	var candidates [2][]int
	for _, p := range s.pairs {
		trial := h
		for side, names := range [2][]string{p.first, p.second} {
			if f := ends[side]; h.chosen[f] == nil && trial.claim(f, names, "id", "", "name") {
				candidates[side] = append(candidates[side], trial.columns[f])
			}
		}
		if s.isComplete(trial.columns) {
			return trial.columns
		}
	}
	for side, f := range ends {
		if len(candidates[side]) == 1 {
			h.columns[f] = candidates[side][0]
		}
	}
	return h.columns
}

// headerMatch is a header whose columns are being given to fields.
type headerMatch struct {
	names   []string
	chosen  renames
	columns columns
}

// claim gives a field the first free column that has a wanted name with one of the suffixes.
func (h *headerMatch) claim(f field, wanted []string, suffixes ...string) bool {
	for _, name := range wanted {
		for _, suffix := range suffixes {
			if i := slices.Index(h.names, foldName(name)+suffix); i >= 0 && !slices.Contains(h.columns[:], i) {
				h.columns[f] = i
				return true
			}
		}
	}
	return false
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
		alone := edgeShape.match([][]byte{[]byte(name)}, renames{})
		f := slices.Index(alone[:], 0)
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
