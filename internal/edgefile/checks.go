package edgefile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/itchyny/timefmt-go"

	"shoal/internal/input"
	"shoal/internal/output"
)

// This file checks an edge list's first rows for columns that would parse, and mean something else.

var neo4jIDSpace = regexp.MustCompile(`(?i)_ID\(.+\)`)

// checkBipartite keeps user 1 and item 1 from becoming one vertex.
func (s *sniffer) checkBipartite() error {
	if s.options.Bipartite != "" {
		s.bipartite = s.bipartite || s.options.Bipartite == "true"
		return nil
	}
	header := row{cells: s.names}
	src, dst := header.cell(s.columns[input.FieldSrc]), header.cell(s.columns[input.FieldDst])
	isThing := func(name string) bool { return slices.Contains(thingWords, kindOf(name)) }
	switch {
	case neo4jIDSpace.FindString(src) != neo4jIDSpace.FindString(dst):
		s.bipartite = true
	case s.names == nil || !s.numbers[input.FieldSrc] || !s.numbers[input.FieldDst]:
	case kindOf(src) != kindOf(dst) && (isThing(src) || isThing(dst)):
		return doubtAt(s.number, either("--bipartite", "true", "false"), "%s and %s may be numbered separately", output.Excerpt(src), output.Excerpt(dst))
	case !edgeSchema.isComplete(edgeSchema.match([]string{src, dst}, input.Paths{})):
		s.notes = append(s.notes, fmt.Sprintf("one number in %s and in %s was read as one vertex: if they are numbered separately, pass --bipartite", output.Excerpt(src), output.Excerpt(dst)))
	}
	return nil
}

// checkLists stops at a dst cell that looks like a list, or has another row's vertex among its parts.
func (s *sniffer) checkLists() error {
	src, dst := s.columns[input.FieldSrc], s.columns[input.FieldDst]
	isVertex := func(name []byte) bool {
		return slices.ContainsFunc(s.rows, func(r row) bool { return r.cell(src) == string(name) || r.cell(dst) == string(name) })
	}
	for _, r := range s.rows {
		cell := []byte(r.cell(dst))
		if s.options.Lists == "" && (looksLikeList(cell) || strings.ContainsAny(r.cell(dst), ",;|") && slices.ContainsFunc(splitList(nil, cell), isVertex)) {
			return doubtAt(r.line, either("--lists", "yes", "no"), listProblem, output.Excerpt(cell))
		}
	}
	return nil
}

var (
	// dateAsNumber is a spreadsheet's count of days, from 1954 to 2064, or a date without its hyphens.
	dateAsNumber = regexp.MustCompile(`^([2-5]\d{4}([.,]\d+)?|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d)$`)
	plainNumber  = regexp.MustCompile(`^\d+([.,]\d+)?$`)
)

// checkTimes stops at times that need --time-format, and at a named column
// whose only numbers are such as 46082.5 or 20260301, which as Unix times fall in 1970.
func (s *sniffer) checkTimes() (doubt error) {
	if s.options.TimeUnit != "" || s.options.TimeFormat != "" {
		return nil
	}
	for _, r := range slices.Backward(s.rows) {
		switch cell := r.cell(s.columns[input.FieldTime]); {
		case s.header != "" && dateAsNumber.MatchString(cell):
			choices := append(either("--time-unit", "s"), either("--time-format", layoutsOf(cell)...)...)
			doubt = doubtAt(r.line, choices, "the time %s may be a date or a spreadsheet's count of days, which is best exported as 2026-03-01", output.Excerpt(cell))
		case plainNumber.MatchString(cell):
			return nil
		case layoutsOf(cell) != nil && !s.options.SkipBadLines:
			doubt = doubtAt(r.line, either("--time-format", layoutsOf(cell)...), "the time %s is not ISO 8601, and needs --time-format", output.Excerpt(cell))
		}
	}
	return doubt
}

// layoutsOf returns the common strptime layouts, other than ISO 8601, that a time fits.
func layoutsOf(text string) []string {
	layouts := []string{"%Y%m%d", "%a %b %d %H:%M:%S %z %Y", "%a, %d %b %Y %H:%M:%S %z"}
	for _, date := range []string{"%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y"} {
		layouts = append(layouts, date, date+" %H:%M", date+" %H:%M:%S", date+" %I:%M %p", date+" %I:%M:%S %p")
	}
	var fitting []string
	for _, layout := range layouts {
		if t, err := timefmt.Parse(text, layout); err == nil && t.Year() >= 1900 && t.Year() < 2100 {
			fitting = append(fitting, layout)
		}
	}
	return fitting
}
