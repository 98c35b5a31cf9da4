// Package describe puts change events into words, for a terminal.
package describe

import (
	"fmt"
	"strings"
	"time"

	"shoal/internal/event"
	"shoal/internal/output"
)

// Change returns one line, in which no name can act as a control sequence.
func Change(c *event.Change) string {
	var what string
	switch c.Type {
	case event.Merge:
		what = fmt.Sprintf("cluster %d (%s) into %d, now %s, over %s",
			c.From, Count(c.FromSize, "member"), c.Into, Count(c.Size, "member"), Count(c.Edges, "edge"))
	case event.Join:
		what = fmt.Sprintf("cluster %d gains %s", c.Into, someNames(c.Members))
	case event.Leave:
		what = fmt.Sprintf("cluster %d loses %s", c.From, someNames(c.Members))
	default:
		what = fmt.Sprintf("from cluster %d to %d: %s", c.From, c.Into, someNames(c.Members))
	}
	graph := ""
	if c.Graph != event.DefaultGraph {
		graph = output.Terminal(c.Graph) + "  "
	}
	return fmt.Sprintf("%s  %s%-5s  %s", c.Time.UTC().Format(time.DateTime), graph, output.Terminal(c.Type), what)
}

func someNames(members []string) string {
	const shown = 5
	var names []string
	for _, member := range members[:min(len(members), shown)] {
		names = append(names, output.Terminal(member))
	}
	if len(members) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(members)-shown)
	}
	return strings.Join(names, ", ")
}

// Count returns "1 noun" or "2 nouns".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
