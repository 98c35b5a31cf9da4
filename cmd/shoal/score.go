package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"shoal/internal/event"
	"shoal/internal/input"
	"shoal/internal/progress"
	"shoal/internal/score"
)

func init() { commands = append(commands, newScoreCommand) }

type scoreCommand struct {
	edges, truth, graph string
	json                bool
	input               input.Options
}

type scoreReport struct {
	Vertices int `json:"vertices"`
	Clusters int `json:"clusters"`
	*score.Fit
	*score.Agreement
}

func newScoreCommand() *cobra.Command {
	var c scoreCommand
	cmd := &cobra.Command{
		Use:   "score FILE",
		Short: "Score an assignment by modularity, NMI and average F-score",
		Long: `Score judges FILE, which gives each vertex's cluster, as cluster and export do.

Modularity is taken on the edges that --edges leaves after its removals, with
repeats adding weight. A vertex that FILE lacks counts as a cluster of its own.

NMI and F-score are taken on the vertices that --truth names, which may be only
some, and may be in several communities. The F-score gives each cluster its best
F1 against any community, weighted by size. It flatters one giant cluster, so
read NMI beside it.

FILE is read as UTF-8, as cluster and export write it, whatever --encoding says.`,
		Example: `  shoal score clusters.tsv --edges edges.tsv --truth truth.tsv
  shoal export | shoal score - --edges edges.csv --json`,
		Args: oneFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := c.score(cmd, args[0])
			if err != nil {
				return err
			}
			if c.json {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), report.String())
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&c.edges, "edges", "", "`FILE` of the graph's edges")
	flags.StringVar(&c.truth, "truth", "", "`FILE` of vertices and their known communities")
	flags.StringVar(&c.graph, "graph", "", "`NAME` of the graph to score on, if --edges holds several")
	flags.BoolVar(&c.json, "json", false, "print one JSON object")
	addInputFlags(flags, &c.input)
	addFileFlags(flags, &c.input)
	return cmd
}

func (c *scoreCommand) score(cmd *cobra.Command, path string) (report scoreReport, err error) {
	switch {
	case c.edges == "" && c.truth == "":
		return report, errors.New("nothing to score against: give --edges, --truth or both")
	case path == "-" && (c.edges == "-" || c.truth == "-"), c.edges == "-" && c.truth == "-":
		return report, errors.New("only one file can be standard input")
	}
	assignment := score.NewAssignment()
	asWritten := input.Options{Comments: c.input.Comments, FloatIDs: c.input.FloatIDs}
	if err := input.ReadAssignment(cmd.Context(), path, asWritten, assignment.Assign); errors.Is(err, input.ErrNotUTF8) {
		return report, fmt.Errorf("%s: not UTF-8: save it as UTF-8, as --encoding applies to --edges and --truth only", path)
	} else if err != nil {
		return report, err
	}
	report.Vertices, report.Clusters = assignment.Vertices(), assignment.Clusters()
	if report.Vertices == 0 {
		return report, fmt.Errorf("%s: no vertices", path)
	}
	if c.edges != "" {
		report.Fit, err = c.fit(cmd, score.NewGraph(assignment))
	}
	if c.truth != "" && err == nil {
		report.Agreement, err = c.agreement(cmd, score.NewTruth(assignment, report.Fit))
	}
	return report, err
}

func (c *scoreCommand) fit(cmd *cobra.Command, graph *score.Graph) (*score.Fit, error) {
	line, chosen, count := progress.New(cmd.ErrOrStderr()), c.graph, 0
	summary, err := input.ReadFile(cmd.Context(), c.edges, c.input, func(events []event.Event) error {
		for i := range events {
			name := cmp.Or(events[i].Graph, event.DefaultGraph)
			if chosen = cmp.Or(chosen, name); name == chosen {
				graph.Apply(&events[i])
			} else if c.graph == "" {
				return fmt.Errorf("the edges belong to several graphs, such as %s and %s: choose one with --graph", chosen, name)
			}
		}
		count += len(events)
		line.Update("%d events", count)
		return nil
	})
	line.Clear()
	if err != nil {
		return nil, err
	}
	cmd.PrintErrln(summary)
	fit, err := graph.Fit()
	if err != nil {
		return nil, fmt.Errorf("%s, graph %s: %w", c.edges, cmp.Or(chosen, event.DefaultGraph), err)
	}
	noteStrays(cmd, "assigned vertices without an edge", fit.Isolated)
	return fit, nil
}

func (c *scoreCommand) agreement(cmd *cobra.Command, truth *score.Truth) (*score.Agreement, error) {
	err := input.ReadAssignment(cmd.Context(), c.truth, c.input, func(vertex, community []byte) error {
		truth.Add(vertex, community)
		return nil
	})
	if err != nil {
		return nil, err
	}
	agreement, err := truth.Agreement()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.truth, err)
	}
	noteStrays(cmd, "rows of the truth passed over for an unknown vertex", agreement.Unknown)
	return agreement, nil
}

// noteStrays shows what the files do not share: often a header, or a name that is spelled two ways.
func noteStrays(cmd *cobra.Command, what string, strays score.Strays) {
	if strays.Count > 0 {
		cmd.PrintErrf("%s: %d, first %.60q\n", what, strays.Count, strays.First)
	}
}

func (r scoreReport) String() string {
	text := fmt.Sprintf("vertices     %d\nclusters     %d\n", r.Vertices, r.Clusters)
	if r.Fit != nil {
		text += fmt.Sprintf("edges        %d\nunassigned   %d\nmodularity   %.4f\n", r.Edges, r.Unassigned, r.Modularity)
	}
	if r.Agreement != nil {
		text += fmt.Sprintf("compared     %d\ncommunities  %d\nNMI          %.4f\nF-score      %.4f\n",
			r.Compared, r.Communities, r.NMI, r.FScore)
	}
	return text
}
