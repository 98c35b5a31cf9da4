package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"shoal/internal/engine"
	"shoal/internal/event"
	"shoal/internal/output"
)

func init() { commands = append(commands, newClusterCommand) }

type clusterCommand struct {
	graphFile
	format   output.Format
	changes  string
	clusters int
}

func newClusterCommand() *cobra.Command {
	c := clusterCommand{graphFile: graphFile{settings: engine.DefaultSettings()}}
	cmd := &cobra.Command{
		Use:   "cluster FILE",
		Short: "Cluster a file of edges, without Kafka",
		Long: `Runs a file through the same engine as a worker, in one pass, and prints each
vertex with its cluster. FILE may be - for standard input.`,
		Example: `  shoal cluster follows.csv > clusters.tsv
  shoal cluster messages.txt --columns src,dst,time --window 7d --changes changes.jsonl
  shoal cluster citations.tsv --content abstracts.tsv --clusters 6
  shoal generate | shoal cluster - --resolution auto`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	addEngineFlags(flags, &c.settings)
	c.addFlags(flags)
	flags.IntVar(&c.settings.Step, "step", 0, "edges between updates (default: grows with the graph)")
	flags.StringVar(&c.changes, "changes", "", "write the change events to `FILE` as JSON Lines")
	flags.IntVar(&c.clusters, "clusters", 0, "ask for about `K` clusters; their size then has no cap unless one is given")
	flags.Var(&c.format, "format", "of the output: tsv, csv or jsonl")
	return cmd
}

func (c *clusterCommand) run(cmd *cobra.Command, path string) error {
	switch flags := cmd.Flags(); {
	case !flags.Changed("clusters"):
	case c.clusters < 1:
		return errors.New("--clusters must be at least 1")
	case c.changes != "" || c.settings.Patent || flags.Changed("resolution"):
		return errors.New("--clusters chooses the resolution after the last edge, so it cannot go with --changes, --resolution or --method patent")
	case !flags.Changed("max-cluster-size"):
		c.settings.MaxClusterSize = math.MaxInt32
	}
	if err := c.validate(cmd.Flags(), path); err != nil {
		return err
	}
	emit, closeChanges, err := c.openChanges(path)
	if err != nil {
		return err
	}
	e, loners, err := c.cluster(cmd, path, emit)
	if err = errors.Join(err, closeChanges()); err != nil {
		return err
	}
	members, stats := e.Members(), e.Stats()
	if c.clusters > 0 {
		if members, stats.Clusters, err = e.Fit(cmd.Context(), c.clusters); err != nil {
			return err
		}
	}
	cmd.PrintErrf("%d vertices in %d clusters, from %d edges retained at threshold %.3g\n",
		stats.Vertices, stats.Clusters, stats.Retained, stats.Threshold)
	if len(loners) > 0 {
		cmd.PrintErrf("%d more have no link and no word in common with anyone, and get a cluster each\n", len(loners))
	}
	return writeMembers(cmd.OutOrStdout(), c.format, members, loners)
}

// cluster returns a finished engine, and the vertices with text that it has in no cluster.
func (c *clusterCommand) cluster(cmd *cobra.Command, path string, emit func(*event.Change)) (_ *engine.Engine, loners []string, _ error) {
	if c.content.byPaper {
		return c.clusterBackbone(cmd, path, emit)
	}
	e, err := c.load(cmd, path, c.settings, emit)
	if err == nil && c.settings.Content {
		err = pickAll(cmd, e)
	}
	if err != nil {
		return nil, nil, err
	}
	e.Finish()
	return e, slices.Collect(e.Loners()), nil
}

func (c *clusterCommand) clusterBackbone(cmd *cobra.Command, path string, emit func(*event.Change)) (_ *engine.Engine, loners []string, _ error) {
	b, err := c.backbone(cmd, path)
	if err != nil {
		return nil, nil, err
	}
	// The backbone is a sample already.
	settings := c.settings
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
			loners = append(loners, name)
		}
	}
	return e, loners, nil
}

// openChanges returns the function that writes a change, nil if none are wanted.
func (c *clusterCommand) openChanges(source string) (emit func(*event.Change), closeFile func() error, _ error) {
	if c.changes == "" {
		return nil, func() error { return nil }, nil
	}
	file, err := createOutput(c.changes, source, c.content.path)
	if err != nil {
		return nil, nil, fmt.Errorf("--changes: %w", err)
	}
	out := bufio.NewWriterSize(file, 256<<10)
	emit = func(change *event.Change) {
		change.Graph = c.graph
		_, _ = out.Write(append(change.AppendJSON(out.AvailableBuffer()), '\n')) // Flush reports a failure
	}
	return emit, func() error { return errors.Join(out.Flush(), file.Close()) }, nil
}

func writeMembers(out io.Writer, format output.Format, members iter.Seq2[string, uint64], loners []string) error {
	rows, last := output.NewMembers(out, format), uint64(0)
	for vertex, cluster := range members {
		if err := rows.Write(vertex, cluster); err != nil {
			return err
		}
		last = max(last, cluster)
	}
	for i, vertex := range loners {
		if err := rows.Write(vertex, last+1+uint64(i)); err != nil {
			return err
		}
	}
	return rows.Flush()
}
