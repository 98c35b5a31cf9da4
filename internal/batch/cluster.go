package batch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"shoal/internal/engine"
	"shoal/internal/event"
	"shoal/internal/output"
)

// Clustering is a Job that ends in each vertex's cluster.
type Clustering struct {
	Job
	Clusters int    // about how many to find; 0 leaves it to the resolution
	Changes  string // a file for the change events, if they are wanted
	Format   output.Format
}

// Run clusters the graph and writes the membership to out.
func (c *Clustering) Run(ctx context.Context, out io.Writer) error {
	emit, closeChanges, err := c.openChanges()
	if err != nil {
		return err
	}
	cluster := c.clusterEdges
	if c.Content.ByPaper {
		cluster = c.clusterBackbone
	}
	e, isolated, err := cluster(ctx, emit)
	if err = errors.Join(err, closeChanges()); err != nil {
		return err
	}
	members, stats := e.Members(), e.Stats()
	if c.Clusters > 0 {
		if members, stats.Clusters, err = e.Fit(ctx, c.Clusters); err != nil {
			return err
		}
	}
	c.summarize(stats, len(isolated))
	if err := c.write(out, members, isolated); err != nil {
		return err
	}
	noteStrays(c.Notes, "vertices of skipped edges that are left out, as they have no other", c.skipped.strays())
	return nil
}

// clusterEdges returns a finished engine, and the vertices with text that it has in no cluster.
func (c *Clustering) clusterEdges(ctx context.Context, emit func(*event.Change)) (_ *engine.Engine, isolated []string, _ error) {
	e, err := c.load(ctx, c.Settings, emit)
	if err == nil && c.Settings.Content {
		err = c.addContentNeighbours(ctx, e)
	}
	if err != nil {
		return nil, nil, err
	}
	e.Finish()
	return e, slices.Collect(e.Loners()), nil
}

// clusterBackbone is clusterEdges for the paper's backbone of the graph.
func (c *Clustering) clusterBackbone(ctx context.Context, emit func(*event.Change)) (_ *engine.Engine, isolated []string, _ error) {
	b, err := c.backbone(ctx)
	if err != nil {
		return nil, nil, err
	}
	// The backbone is a sample already.
	settings := c.Settings
	settings.Content, settings.Window, settings.MinThreshold = false, 0, 1
	settings.MaxEdges = max(settings.MaxEdges, len(b.edges))
	e, linked := engine.New(settings, emit), make([]bool, len(b.names))
	for _, edge := range b.edges {
		e.Apply([]event.Event{{Src: []byte(b.names[edge.A]), Dst: []byte(b.names[edge.B]), Weight: edge.Weight}})
		linked[edge.A], linked[edge.B] = true, true
	}
	e.Finish()
	for v, name := range b.names {
		if !linked[v] {
			isolated = append(isolated, name)
		}
	}
	return e, isolated, nil
}

// openChanges returns the function that writes a change, nil if none are wanted.
func (c *Clustering) openChanges() (emit func(*event.Change), closeFile func() error, _ error) {
	if c.Changes == "" {
		return nil, func() error { return nil }, nil
	}
	file, err := createOutput(c.Changes, c.Path, c.Content.Path)
	if err != nil {
		return nil, nil, fmt.Errorf("--changes: %w", err)
	}
	out := bufio.NewWriterSize(file, 256<<10)
	emit = func(change *event.Change) {
		change.Graph = c.Graph
		_, _ = out.Write(append(change.AppendJSON(out.AvailableBuffer()), '\n')) // Flush reports a failure
	}
	return emit, func() error { return errors.Join(out.Flush(), file.Close()) }, nil
}

// summarize says what became of the edges that were read.
func (c *Clustering) summarize(stats engine.Stats, isolated int) {
	fmt.Fprintf(c.Notes, "%d vertices in %d clusters, from %d edges retained at threshold %.3g\n",
		stats.Vertices, stats.Clusters, stats.Retained, stats.Threshold)
	if lost := output.List(
		output.Count(stats.Discarded+stats.Resampled, "edge", " that sampling dropped"),
		output.Count(stats.Expired, "edge", " that left the window"),
		output.Count(stats.TooOld, "edge", " too old for the window on arrival"),
		output.Count(stats.Removed, "edge", " removed or replaced"),
		output.Count(stats.Ignored-stats.TooOld, "edge", " removed before arrival or repeated too often"),
	); lost != "" {
		fmt.Fprintf(c.Notes, "not retained: %s; a vertex with no other edge is left out\n", lost)
	}
	if stats.TooOld > stats.Kept+stats.Discarded {
		fmt.Fprintln(c.Notes, "WARNING: most edges were too old for --window when they were read: sort the file by time, and check its times")
	}
	if isolated > 0 {
		fmt.Fprintf(c.Notes, "%d more have no link and no word in common with anyone, and get a cluster each\n", isolated)
	}
}

// write gives each isolated vertex a cluster of its own, and takes every vertex that it writes out of c.skipped.
func (c *Clustering) write(out io.Writer, members iter.Seq2[string, uint64], isolated []string) error {
	rows, last := output.NewMembers(out, c.Format), uint64(0)
	write := func(vertex string, cluster uint64) {
		_ = rows.Write(vertex, cluster) // Flush reports a failure
		delete(c.skipped, vertex)
		last = max(last, cluster)
	}
	for vertex, cluster := range members {
		write(vertex, cluster)
	}
	for _, vertex := range isolated {
		write(vertex, last+1)
	}
	return rows.Flush()
}
