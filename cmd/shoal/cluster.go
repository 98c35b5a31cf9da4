package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"shoal/internal/engine"
	"shoal/internal/event"
	"shoal/internal/input"
	"shoal/internal/output"
	"shoal/internal/progress"
	"shoal/sampling"
)

func init() { commands = append(commands, newClusterCommand) }

type clusterCommand struct {
	settings engine.Settings
	input    input.Options
	format   output.Format
	changes  string
	graph    string // the one asked for, else the first in the file
}

func newClusterCommand() *cobra.Command {
	c := clusterCommand{settings: engine.DefaultSettings()}
	cmd := &cobra.Command{
		Use:   "cluster FILE",
		Short: "Cluster a file of edges, without Kafka",
		Long: `Runs a file through the same engine as a worker, in one pass, and prints each
vertex with its cluster. FILE may be - for standard input.`,
		Example: `  shoal cluster follows.csv > clusters.tsv
  shoal cluster messages.txt --columns src,dst,time --window 7d --changes changes.jsonl
  shoal generate | shoal cluster - --resolution auto`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	addEngineFlags(flags, &c.settings)
	addInputFlags(flags, &c.input)
	addFileFlags(flags, &c.input)
	flags.IntVar(&c.settings.Step, "step", 0, "edges between updates (default: grows with the graph)")
	flags.StringVar(&c.changes, "changes", "", "write the change events to `FILE` as JSON Lines")
	flags.StringVar(&c.graph, "graph", "", "`NAME` of the graph to cluster, if the file has several")
	flags.Var(&c.format, "format", "of the output: tsv, csv or jsonl")
	return cmd
}

func (c *clusterCommand) run(cmd *cobra.Command, path string) error {
	if err := c.settings.Validate(); err != nil {
		return err
	}
	emit, closeChanges, err := c.openChanges(path)
	if err != nil {
		return err
	}
	e := engine.New(c.settings, emit)
	e.FollowEvents()
	summary, err := c.feed(cmd, path, e)
	if err == nil {
		e.Finish()
	}
	if err = errors.Join(err, closeChanges()); err != nil {
		return err
	}
	stats := e.Stats()
	cmd.PrintErrf("%s\n%d vertices in %d clusters, from %d edges retained at threshold %.3g\n",
		summary, stats.Vertices, stats.Clusters, stats.Retained, stats.Threshold)
	return writeMembers(cmd.OutOrStdout(), c.format, e)
}

func (c *clusterCommand) feed(cmd *cobra.Command, path string, e *engine.Engine) (input.Summary, error) {
	line := progress.New(cmd.ErrOrStderr())
	defer line.Clear()
	tagger, chosen := sampling.Tagger{Seed: c.settings.Seed}, c.graph != ""
	var position int64
	summary, err := input.ReadFile(cmd.Context(), path, c.input, func(events []event.Event) error {
		kept := 0
		for i := range events {
			ev := &events[i]
			graph := cmp.Or(ev.Graph, event.DefaultGraph)
			if c.graph = cmp.Or(c.graph, graph); graph != c.graph && chosen {
				continue
			} else if graph != c.graph {
				return fmt.Errorf("the file has several graphs, among them %s and %s: choose one with --graph", c.graph, graph)
			}
			ev.Stamp(tagger, 0, position, 0)
			if position++; kept != i {
				events[kept] = *ev
			}
			kept++
		}
		e.Apply(events[:kept])
		line.Update("%d events, %d clusters", position, e.Stats().Clusters)
		return nil
	})
	switch {
	case err != nil:
	case chosen && position == 0:
		err = fmt.Errorf("the file has no events for --graph %s", output.Terminal(c.graph))
	case c.settings.Window > 0 && !summary.Timed:
		err = errors.New("--window needs times and the file has none: name their column with --columns or --field")
	}
	return summary, err
}

// openChanges returns the function that writes a change, nil if none are wanted.
func (c *clusterCommand) openChanges(source string) (emit func(*engine.Change), closeFile func() error, _ error) {
	if c.changes == "" {
		return nil, func() error { return nil }, nil
	}
	sourceInfo, err := os.Stat(source)
	if err != nil && source != "-" {
		return nil, nil, err
	}
	if info, err := os.Stat(c.changes); err == nil && os.SameFile(info, sourceInfo) {
		return nil, nil, errors.New("--changes names the input file, which it would overwrite")
	}
	file, err := os.Create(c.changes)
	if err != nil {
		return nil, nil, fmt.Errorf("--changes: %w", err)
	}
	out := bufio.NewWriterSize(file, 256<<10)
	emit = func(change *engine.Change) {
		_, _ = out.Write(append(change.AppendJSON(out.AvailableBuffer(), c.graph), '\n')) // Flush reports a failure
	}
	return emit, func() error { return errors.Join(out.Flush(), file.Close()) }, nil
}

func writeMembers(out io.Writer, format output.Format, e *engine.Engine) error {
	members := output.NewMembers(out, format)
	for vertex, cluster := range e.Members() {
		if err := members.Write(vertex, cluster); err != nil {
			return err
		}
	}
	return members.Flush()
}
