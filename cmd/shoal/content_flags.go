package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"shoal/internal/engine"
	"shoal/internal/input"
	"shoal/internal/progress"
	"shoal/internal/score"
	"shoal/sampling/codicil"
)

// addContentFlags binds the flags of a command that clusters a stream.
func addContentFlags(flags *pflag.FlagSet, settings *engine.Settings) {
	flags.BoolVar(&settings.Content, "content", false, "cluster by the events' text as well as their links")
	addFusionFlags(flags, &settings.Fusion)
}

func addFusionFlags(flags *pflag.FlagSet, fusion *codicil.Fusion) {
	flags.IntVar(&fusion.Neighbors, "neighbors", fusion.Neighbors, "content neighbours of each vertex, the paper's k")
	flags.IntVar(&fusion.Weighting.TopTerms, "top-terms", fusion.Weighting.TopTerms,
		"heaviest terms of a vertex that count, the paper's m; 0 for all")
	// The same syntax as a resolution.
	flags.Var((*resolutionFlag)(&fusion.Weight), "content-weight",
		"weight of a vertex's content neighbours, as a multiple of the average vertex's links")
}

// contentOptions say where the text of a file's vertices is, and how to fuse it with the links.
type contentOptions struct {
	path    string
	inline  bool
	byPaper bool
	paper   codicil.Paper
}

func (c *contentOptions) addFlags(flags *pflag.FlagSet, settings *engine.Settings) {
	flags.StringVar(&c.path, "content", "", "`FILE` with a vertex and its text on each line")
	flags.BoolVar(&c.inline, "text", false, "use the text of the events themselves, as 'run --content' does")
	flags.Var(eitherFlag{&c.byPaper, "weighted", "paper"}, "fusion", "add weighted content neighbours to the links, or take the paper's backbone")
	addFusionFlags(flags, &settings.Fusion)
	flags.Float64Var(&c.paper.Alpha, "alpha", 0.5, "paper: share of link similarity in an edge's score")
	flags.Var(eitherFlag{&c.paper.Jaccard, "cosine", "jaccard"}, "similarity", "paper: measure of link and content similarity")
	flags.BoolVar(&c.paper.Estimate, "estimate", false, "paper: estimate similarity by random projection or min-hash")
	flags.Var(eitherFlag{&c.paper.ZeroOne, "z", "zero-one"}, "normalize", "paper: scale of each vertex's similarities")
	flags.IntVar(&c.paper.Hops, "hops", 0, "paper: look for content neighbours within 1 or 2 links (default: everywhere)")
	flags.BoolVar(&c.paper.ExactSearch, "exact-search", false, "paper: do not bound that search, which may then take quadratic time")
}

// resolve refuses flags that would do nothing, and completes the settings.
func (c *contentOptions) resolve(flags *pflag.FlagSet, settings *engine.Settings, edgesPath string) error {
	settings.Content = c.path != "" || c.inline
	unused, needs := []string{"alpha", "similarity", "estimate", "normalize", "hops", "exact-search"}, "--fusion paper"
	if !settings.Content {
		unused, needs = append(unused, "fusion", "neighbors", "top-terms", "content-weight"), "--content FILE or --text"
	} else if c.byPaper {
		unused, needs = []string{"content-weight"}, "--fusion weighted"
	}
	for _, name := range unused {
		if flags.Changed(name) {
			return fmt.Errorf("--%s needs %s", name, needs)
		}
	}
	switch {
	case c.path == "-" && edgesPath == "-":
		return errors.New("only one of FILE and --content can be standard input")
	case !(c.paper.Alpha >= 0 && c.paper.Alpha <= 1):
		return errors.New("--alpha must be between 0 and 1")
	case c.paper.Hops < 0 || c.paper.Hops > 2:
		return errors.New("--hops must be 1 or 2, or 0 for everywhere")
	}
	c.paper.Neighbors, c.paper.Seed = settings.Fusion.Neighbors, settings.Seed
	if c.byPaper {
		settings.Fusion.Weighting.SoftIDF = false
		if !flags.Changed("top-terms") {
			settings.Fusion.Weighting.TopTerms = 0
		}
	}
	return nil
}

// read gives the content file, if there is one, to an engine that has seen the edges.
func (c *contentOptions) read(cmd *cobra.Command, options input.Options, e *engine.Engine) error {
	line := progress.New(cmd.ErrOrStderr())
	defer line.Clear()
	if c.path != "" {
		rows, linked := 0, e.Stats().Retained > 0
		unlinked, first := map[string]bool{}, ""
		err := input.ReadContent(cmd.Context(), c.path, options, func(vertex, text []byte) error {
			if !e.AddText(vertex, text) && linked && !unlinked[string(vertex)] {
				unlinked[string(vertex)], first = true, cmp.Or(first, string(vertex))
			}
			rows++
			line.Update("%d texts", rows)
			return nil
		})
		if err != nil {
			return fmt.Errorf("--content: %w", err)
		}
		noteStrays(cmd, "names in --content without a retained edge", score.Strays{Count: len(unlinked), First: first})
	}
	switch stats := e.Stats(); {
	case stats.Texts == 0 && c.path != "":
		return fmt.Errorf("--content: no words in %s: want a vertex and its text on each line", c.path)
	case stats.Texts == 0 && c.inline:
		cmd.PrintErrln("--text: no event's text is retained; --field text=NAME reads it from another column")
	case stats.EvictedTexts > 0:
		cmd.PrintErrf("%d texts did not fit the budget: raise --max-edges to use them\n", stats.EvictedTexts)
	}
	return nil
}

// pickAll adds the content neighbours of the weighted fusion.
func pickAll(cmd *cobra.Command, e *engine.Engine) error {
	line := progress.New(cmd.ErrOrStderr())
	defer line.Clear()
	return e.PickAll(cmd.Context(), func(left int) { line.Update("finding content neighbours, %d to go", left) })
}

// withoutSteps returns settings under which an engine only gathers edges and text.
func withoutSteps(settings engine.Settings) engine.Settings {
	settings.Step = math.MaxInt
	return settings
}

// eitherFlag chooses between two names. Its value is true for the second.
type eitherFlag struct {
	value         *bool
	first, second string
}

func (f eitherFlag) Type() string { return f.first + "|" + f.second }

func (f eitherFlag) String() string {
	if *f.value {
		return f.second
	}
	return f.first
}

func (f eitherFlag) Set(text string) error {
	if text != f.first && text != f.second {
		return fmt.Errorf("want %s or %s", f.first, f.second)
	}
	*f.value = text == f.second
	return nil
}
