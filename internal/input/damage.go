package input

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// What spreadsheets, data frames and databases write in place of a name.
var (
	spreadsheetError = regexp.MustCompile(`^#(N/A|NAME\?|(REF|VALUE|NUM|NULL|SPILL|DIV/0)!)`)
	floatedInteger   = regexp.MustCompile(`^(\d+\.00?|\d\.\d+[eE]\+?\d+|\d[eE]\+\d+)$`)
	missingValue     = regexp.MustCompile(`(?i)^(n/?a|<na>|nan|null|none|\\N)$`)
)

// mayBeDamaged is the quick test for what undamaged looks for.
func (t *table) mayBeDamaged(f field, name []byte) bool {
	n := len(name)
	if name[0] > '9' {
		return t.numbers[f] || name[0] == '\\'
	}
	return n > 2 && (name[0] == '#' || name[1] == '.' || name[2] == '+' || name[n-2] == '.' || name[n-3] == '.')
}

// undamaged stops at a name that a program has rewritten. Taken as text, 12.0
// would be another vertex than 12, and #N/A a hub.
func (t *table) undamaged(f field, name []byte) ([]byte, error) {
	if t.standsForNothing(f, name) {
		return nil, reject(ReasonMissing, "%s is %s, which stands for a missing value", f, excerpt(name))
	}
	if name[0] > '9' { // a sorted file has its names that are numbers at the top
		t.numbers[f] = false
	}
	if t.floatIDs == "text" || !floatedInteger.Match(name) {
		return name, nil
	}
	number, _ := strconv.ParseFloat(string(name), 64)
	if number >= 1<<53 || number != math.Trunc(number) {
		return nil, reject(ReasonInvalid, "%s is %s, an ID that a float has rounded: export the column as text, or keep it as it is with --float-ids text", f, excerpt(name))
	}
	if t.floatIDs == "" {
		return nil, reject(ReasonInvalid, "%s is %s, which may be the integer %.0f: choose --float-ids integer or --float-ids text", f, excerpt(name), number)
	}
	return strconv.AppendInt(nil, int64(number), 10), nil
}

// standsForNothing takes NA and the like for a missing value only among numbers: among names it is one.
func (t *table) standsForNothing(f field, cell []byte) bool {
	if cell[0] == '#' {
		return spreadsheetError.Match(cell)
	}
	return cell[0] > '9' && len(cell) <= len("null") && (t.numbers[f] || cell[0] == '\\') && missingValue.Match(cell)
}

var errTotals = reject(ReasonInvalid, "the last row looks like a total: delete it, or move it up if it is a row like the others")

// isTotals reports whether the row that was read last ends the file, and holds a word such as "Total" and only numbers.
func (t *table) isTotals() bool {
	return isTotalsLabel(t.cells[0]) &&
		!slices.ContainsFunc(t.cells[1:], func(cell []byte) bool { return len(cell) > 0 && !numeric.Match(cell) }) && t.isLast()
}

var totalsLabels = [][]byte{[]byte("total"), []byte("totals"), []byte("sum"), []byte("grand total")}

func isTotalsLabel(cell []byte) bool {
	for _, label := range totalsLabels {
		if len(cell) >= len(label) && cell[0]|0x20 == label[0] && bytes.EqualFold(bytes.TrimSuffix(cell, []byte(":")), label) {
			return true
		}
	}
	return false
}
