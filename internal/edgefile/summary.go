package edgefile

import (
	"cmp"
	"fmt"
	"strings"

	"shoal/internal/input"
	"shoal/internal/output"
)

// Summary accounts for every record of a file.
type Summary struct {
	Records, Events int64
	Timed           bool // some record had a time of its own
	// Untimed counts the edges and actions that were given a time by their place in the file.
	Untimed int64
	// TimeHint says how to read a column that looks like times, if one was ignored.
	TimeHint string
	input.Skips

	future, bad                   rejections
	passedOver                    int
	firstEdge, firstPlace, layout string
	ignored, notes                []string
}

// rejections counts the records that were passed over for one reason.
type rejections struct {
	count int64
	first string
}

func (r *rejections) add(file *Reader, err error) {
	r.count++
	if r.count == 1 {
		r.first = fmt.Sprintf(" (first on %s: %v)", file.AppendPlace(nil), err)
	}
}

// String gives the counts in one line, the first edge in the next, and then each note.
func (s Summary) String() string {
	const mostNames = 8
	text := "read " + cmp.Or(output.Count(s.Events, "event", ""), "no events") + " from " + cmp.Or(output.Count(s.Records, "row", ""), "no rows")
	if skipped := output.List(s.Skips.String(),
		output.Count(s.future.count, "record", " dated ahead"+s.future.first),
		output.Count(s.bad.count, "bad line", s.bad.first),
		output.Count(s.passedOver, "line", " of titles and comments")); skipped != "" {
		text += "; skipped " + skipped
	}
	if len(s.ignored) > mostNames {
		s.ignored = append(s.ignored[:mostNames:mostNames], "...")
	}
	if len(s.ignored) > 0 {
		text += "; ignored the columns " + strings.Join(s.ignored, ", ")
	}
	if s.firstEdge != "" {
		text += fmt.Sprintf("\nfirst edge, on %s: %s (%s)", s.firstPlace, s.firstEdge, s.layout)
	}
	return strings.Join(append([]string{text}, s.notes...), "\n")
}
