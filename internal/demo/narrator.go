package demo

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/describe"
	"shoal/internal/kafka"
	"shoal/internal/progress"
	"shoal/internal/wire"
	"shoal/worker"
)

// narrator prints the demo's merges and thresholds, from the committed topics.
type narrator struct {
	name    wire.Name
	out     io.Writer
	line    *progress.Line
	minSize int

	control *wire.Control
	// thresholds holds each graph's threshold as it was last printed.
	thresholds map[string]float64
	// next is the first unread offset in each partition of the merges topic.
	next          map[int32]int64
	merges, shown int
}

func newNarrator(name wire.Name, out io.Writer, line *progress.Line, minSize int) *narrator {
	n := &narrator{name: name, out: out, line: line, minSize: minSize,
		control: wire.NewControl(), thresholds: map[string]float64{}, next: map[int32]int64{}}
	n.control.OnGraph = n.noteGraph
	return n
}

func (n *narrator) noteAll(records []*kgo.Record) (err error) {
	for _, record := range records {
		if record.Topic == n.name.Thresholds() {
			err = n.control.Apply(record.Offset, record.Key, record.Value)
		} else {
			err = n.noteMerge(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// catchUp prints the merges that are committed and not yet shown.
func (n *narrator) catchUp(ctx context.Context, client *kgo.Client) error {
	ends, err := kafka.StableOffsets(ctx, client, n.name.Merges())
	if err != nil {
		return err
	}
	return kafka.ScanBefore(ctx, client.Opts(), ends, n.noteMerge)
}

func (n *narrator) noteMerge(record *kgo.Record) error {
	if record.Offset < n.next[record.Partition] {
		return nil
	}
	merge, err := kafka.DecodeChange(record)
	if err != nil {
		return err
	}
	n.next[record.Partition] = record.Offset + 1
	n.merges++
	if merge.FromSize >= n.minSize {
		n.shown++
		n.say(describe.Change(&merge))
	}
	return nil
}

func (n *narrator) noteGraph(g wire.GraphStatus) {
	was, known := n.thresholds[g.Name]
	if !known {
		was = 1
	}
	// Small steps are not printed until they add up to this factor.
	const step = 1.1
	const indent = "                     " // the width of a change's time
	switch {
	case g.Threshold*step <= was:
		n.say(fmt.Sprintf(indent+"threshold falls from %.2f to %.2f: re-sampling keeps about %.0f%% of the retained edges, and %d are left",
			was, g.Threshold, 100*g.Threshold/was, g.Retained))
		n.thresholds[g.Name] = g.Threshold
	case g.Threshold >= was*step:
		n.say(fmt.Sprintf(indent+"threshold rises from %.2f to %.2f", was, g.Threshold))
		n.thresholds[g.Name] = g.Threshold
	}
	n.line.Update("%d edges retained, %d vertices, %d clusters", g.Retained, g.Vertices, g.Clusters)
}

func (n *narrator) say(text string) {
	n.line.Clear()
	fmt.Fprintln(n.out, text)
}

func (n *narrator) summarise(ctx context.Context, client *kgo.Client, w *worker.Worker, status *kafka.Status, sent string, took time.Duration) error {
	counts, err := counters(w)
	if err != nil {
		return err
	}
	n.say(fmt.Sprintf("\nSummary, after %.1f s", took.Seconds()))
	n.say("  input     " + strings.ReplaceAll(sent, "\n", "\n            "))
	n.say(fmt.Sprintf("  sampling  %.0f edges kept, %.0f discarded on arrival, %.0f dropped by re-sampling",
		counts["shoal_events_kept_total"], counts["shoal_events_discarded_total"], counts["shoal_edges_resampled_total"]))
	n.say(fmt.Sprintf("  changes   %.0f, among them %s; %d of those moved %s or more and are shown",
		counts["shoal_changes_total"], describe.Count(n.merges, "merge"), n.shown, describe.Count(n.minSize, "member")))
	const listed = 5
	for _, g := range status.Graphs[:min(len(status.Graphs), listed)] {
		members, err := kafka.ReadMembers(ctx, client, w.Deployment(), g.Name)
		if err != nil {
			return err
		}
		n.say(fmt.Sprintf("  graph     %s: %d vertices in %s (largest: %s), %s retained at threshold %.2f",
			g.Name, g.Vertices, describe.Count(g.Clusters, "cluster"), largestClusters(members, listed), describe.Count(g.Retained, "edge"), g.Threshold))
	}
	if more := len(status.Graphs) - listed; more > 0 {
		n.say("            and " + describe.Count(more, "more graph"))
	}
	return nil
}

// counters sums each of the worker's counters over its labels.
func counters(w *worker.Worker) (map[string]float64, error) {
	families, err := w.Metrics().Gather()
	sums := map[string]float64{}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			sums[family.GetName()] += series.GetCounter().GetValue()
		}
	}
	return sums, err
}

func largestClusters(members map[string]uint64, count int) string {
	sizes := map[uint64]int{}
	for _, cluster := range members {
		sizes[cluster]++
	}
	var largest []string
	for _, size := range slices.Backward(slices.Sorted(maps.Values(sizes))) {
		if len(largest) < count {
			largest = append(largest, strconv.Itoa(size))
		}
	}
	return strings.Join(largest, ", ")
}
