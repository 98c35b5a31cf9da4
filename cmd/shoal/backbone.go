package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"shoal/internal/engine"
	"shoal/internal/output"
	"shoal/sampling/codicil"
)

func init() { commands = append(commands, newBackboneCommand) }

type backboneCommand struct {
	graphFile
	metis     bool
	namesPath string
}

func newBackboneCommand() *cobra.Command {
	c := backboneCommand{graphFile: graphFile{settings: engine.DefaultSettings(), content: contentOptions{byPaper: true}}}
	cmd := &cobra.Command{
		Use:   "backbone FILE --content FILE",
		Short: "Write CODICIL's graph of links and text, for any clusterer",
		Long: `Joins each vertex to those whose text is most like its own, scores these edges
and the links by both kinds of similarity, and prints each vertex's best ones
(CODICIL, arXiv 1212.0146). With --fusion weighted it prints the weighted graph
that 'shoal cluster --content' clusters.`,
		Example: `  shoal backbone links.tsv --content texts.tsv | mcl - --abc -o clusters.txt
  shoal backbone links.tsv --content texts.tsv --format metis --names names.txt > backbone.graph
  gpmetis backbone.graph 6 && paste names.txt backbone.graph.part.6`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	c.addFlags(flags)
	flags.Var(eitherFlag{&c.metis, "tsv", "metis"}, "format", "an edge list, or a METIS graph")
	flags.StringVar(&c.namesPath, "names", "", "write the vertices to `FILE`, one a line, in METIS's order")
	flags.IntVar(&c.settings.MaxEdges, "max-edges", c.settings.MaxEdges, "most links to use; of more, a uniform sample is taken")
	flags.Uint64Var(&c.settings.Seed, "seed", c.settings.Seed, "seed of that sample and of --estimate")
	return cmd
}

func (c *backboneCommand) run(cmd *cobra.Command, path string) error {
	if c.content.path == "" && !c.content.inline {
		return errors.New("a backbone needs text: give --content FILE, or --text for that of the events")
	}
	if err := c.validate(cmd.Flags(), path); err != nil {
		return err
	}
	b, err := c.backbone(cmd, path)
	if err != nil {
		return err
	}
	cmd.PrintErrf("backbone of %d vertices and %d edges\n", len(b.names), len(b.edges))
	if c.namesPath != "" {
		file, err := createOutput(c.namesPath, path, c.content.path)
		if err == nil {
			err = errors.Join(b.writeNames(file), file.Close())
		}
		if err != nil {
			return fmt.Errorf("--names: %w", err)
		}
	}
	if c.metis {
		return b.writeMETIS(cmd.OutOrStdout())
	}
	return b.writeEdges(cmd.OutOrStdout())
}

// backbone is a fusion of links and text. Its vertices are numbered without gaps.
type backbone struct {
	names    []string
	edges    []codicil.Edge
	weighted bool
}

func (c *graphFile) backbone(cmd *cobra.Command, path string) (*backbone, error) {
	e, err := c.load(cmd, path, withoutSteps(c.settings), nil)
	if err != nil {
		return nil, err
	}
	b := &backbone{weighted: !c.content.byPaper}
	if c.content.byPaper {
		b.edges, err = e.Backbone(cmd.Context(), c.content.paper)
	} else if err = pickAll(cmd, e); err == nil {
		b.edges = e.Fused()
	}
	if threshold := e.Threshold(); threshold < 1 {
		cmd.PrintErrf("sampled the links at threshold %.3g to hold --max-edges\n", threshold)
	}
	names := e.Names()
	numbers := make([]codicil.Vertex, len(names))
	for v, name := range names {
		if name != "" {
			numbers[v], b.names = codicil.Vertex(len(b.names)), append(b.names, name)
		}
	}
	for i, edge := range b.edges {
		b.edges[i].A, b.edges[i].B = numbers[edge.A], numbers[edge.B]
	}
	return b, err
}

// In these writers Flush reports any failure.

func (b *backbone) writeNames(to io.Writer) error {
	out := bufio.NewWriter(to)
	for _, name := range b.names {
		_, _ = out.Write(append(output.AppendTSV(out.AvailableBuffer(), name), '\n'))
	}
	return out.Flush()
}

func (b *backbone) writeEdges(to io.Writer) error {
	out := bufio.NewWriterSize(to, 64<<10)
	for _, edge := range b.edges {
		row := append(output.AppendTSV(out.AvailableBuffer(), b.names[edge.A]), '\t')
		row = output.AppendTSV(row, b.names[edge.B])
		if b.weighted {
			row = strconv.AppendFloat(append(row, '\t'), float64(edge.Weight), 'g', -1, 32)
		}
		_, _ = out.Write(append(row, '\n'))
	}
	return out.Flush()
}

// writeMETIS scales weights to whole numbers of at least 1 whose sum, which
// METIS keeps in 32 bits, has room to spare.
func (b *backbone) writeMETIS(to io.Writer) error {
	total := 0.0
	for _, edge := range b.edges {
		total += float64(edge.Weight)
	}
	scale := min(1000*float64(len(b.edges)), 1<<28) / total

	out := bufio.NewWriterSize(to, 64<<10)
	fmt.Fprint(out, len(b.names), len(b.edges))
	if b.weighted {
		fmt.Fprint(out, " 001")
	}
	fmt.Fprintln(out)
	for _, neighbors := range codicil.Adjacency(len(b.names), b.edges) {
		row := out.AvailableBuffer()
		for i, neighbor := range neighbors {
			if i > 0 {
				row = append(row, ' ')
			}
			row = strconv.AppendUint(row, uint64(neighbor.Key)+1, 10)
			if b.weighted {
				row = strconv.AppendInt(append(row, ' '), int64(math.Ceil(scale*float64(neighbor.Weight))), 10)
			}
		}
		_, _ = out.Write(append(row, '\n'))
	}
	return out.Flush()
}
