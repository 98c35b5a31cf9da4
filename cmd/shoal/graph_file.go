package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"shoal/internal/engine"
	"shoal/internal/event"
	"shoal/internal/input"
	"shoal/internal/output"
	"shoal/internal/progress"
	"shoal/sampling"
)

// graphFile is the part of a command that reads one graph, and its text, into an engine.
type graphFile struct {
	settings engine.Settings
	input    input.Options
	content  contentOptions
	graph    string // the one asked for, else the first in the file
}

func (c *graphFile) addFlags(flags *pflag.FlagSet) {
	addInputFlags(flags, &c.input)
	addFileFlags(flags, &c.input)
	c.content.addFlags(flags, &c.settings)
	flags.StringVar(&c.graph, "graph", "", "`NAME` of the graph to read, if the file has several")
}

func (c *graphFile) validate(flags *pflag.FlagSet, path string) error {
	if err := c.content.resolve(flags, &c.settings, path); err != nil {
		return err
	}
	return c.settings.Validate()
}

// load returns an engine that has been given everything, and has yet to finish.
func (c *graphFile) load(cmd *cobra.Command, path string, settings engine.Settings, emit func(*event.Change)) (*engine.Engine, error) {
	ctx, fail := context.WithCancelCause(cmd.Context())
	defer fail(nil)
	var summary input.Summary
	events := newSpool()
	go func() {
		defer events.close(ctx)
		var err error
		if summary, err = c.read(ctx, path, events); err != nil {
			fail(err)
		}
	}()

	e, line := engine.New(settings, emit), progress.New(cmd.ErrOrStderr())
	err := events.play(ctx, e, func(applied int) { line.Update("%d events", applied) })
	if line.Clear(); err != nil {
		return nil, err
	}
	cmd.PrintErrln(summary)
	return e, c.content.read(cmd, c.input, e)
}

// read stamps the events of one graph and puts them in the spool.
func (c *graphFile) read(ctx context.Context, path string, into *spool) (input.Summary, error) {
	tagger, chosen := sampling.Tagger{Seed: c.settings.Seed}, c.graph != ""
	var position int64
	summary, err := input.ReadFile(ctx, path, c.input, func(events []event.Event) error {
		for i := range events {
			ev := &events[i]
			graph := cmp.Or(ev.Graph, event.DefaultGraph)
			if c.graph == "" {
				c.graph = graph
			}
			if graph != c.graph && chosen {
				continue
			} else if graph != c.graph {
				return fmt.Errorf("the file has several graphs, among them %s and %s: choose one with --graph", c.graph, graph)
			}
			if ev.Graph = ""; !c.settings.Content {
				ev.Text = nil
			}
			ev.Stamp(tagger, 0, position, 0)
			into.add(ctx, ev)
			position++
		}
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

// createOutput creates a file, unless that would overwrite an input or one of them is missing.
func createOutput(path string, inputs ...string) (*os.File, error) {
	existing, _ := os.Stat(path)
	for _, name := range inputs {
		if name == "" || name == "-" {
			continue
		}
		info, err := os.Stat(name)
		if err != nil {
			return nil, err
		}
		if os.SameFile(info, existing) {
			return nil, fmt.Errorf("%s is an input file, which it would overwrite", path)
		}
	}
	return os.Create(path)
}
