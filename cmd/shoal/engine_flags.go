package main

import (
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/pflag"

	"shoal/internal/engine"
)

// addEngineFlags binds the clustering flags to settings, whose values become
// the defaults. The command calls settings.Validate once flags are parsed.
func addEngineFlags(flags *pflag.FlagSet, settings *engine.Settings) {
	flags.IntVar(&settings.MaxClusterSize, "max-cluster-size", settings.MaxClusterSize,
		"most vertices in a cluster (default: no cap, or 10000 with --method patent)")
	flags.IntVar(&settings.MaxEdges, "max-edges", settings.MaxEdges, "most edges retained per graph")
	flags.Float64Var(&settings.MinThreshold, "min-threshold", settings.MinThreshold,
		"least sampling threshold that cluster sizes may bring about; --max-edges overrides it")
	flags.Var((*windowFlag)(&settings.Window), "window", "forget edges older than this in event time, such as 24h or 7d")
	flags.Var((*resolutionFlag)(&settings.Resolution), "resolution", "higher gives smaller clusters; auto estimates it from the graph")
	flags.Var((*methodFlag)(&settings.Patent), "method", "refined, or patent for the claims and nothing more")
	flags.IntVar(&settings.MergeEdges, "merge-edges", settings.MergeEdges,
		"with --method patent, merge two clusters joined by more edges than this")
	flags.Uint64Var(&settings.Seed, "seed", settings.Seed, "seed of the edges' random tags")
}

type windowFlag time.Duration

func (w *windowFlag) Type() string { return "duration" }

func (w *windowFlag) String() string {
	if *w == 0 {
		return "none"
	}
	return model.Duration(*w).String()
}

func (w *windowFlag) Set(text string) error {
	if text == "none" {
		text = "0"
	}
	window, err := model.ParseDuration(text)
	if err != nil {
		return errors.New("want whole units such as 90m, 24h or 7d, or none")
	}
	*w = windowFlag(window)
	return nil
}

type resolutionFlag float64

func (r *resolutionFlag) Type() string { return "number|auto" }

func (r *resolutionFlag) String() string {
	if *r == 0 {
		return "auto"
	}
	return strconv.FormatFloat(float64(*r), 'g', -1, 64)
}

func (r *resolutionFlag) Set(text string) error {
	if text == "auto" {
		*r = 0
		return nil
	}
	resolution, err := strconv.ParseFloat(text, 64)
	if err != nil || !(resolution > 0) || math.IsInf(resolution, 0) {
		return errors.New("want a number above 0, or auto")
	}
	*r = resolutionFlag(resolution)
	return nil
}

// methodFlag is true for the patent's method.
type methodFlag bool

func (m *methodFlag) Type() string { return "name" }

func (m *methodFlag) String() string {
	if *m {
		return "patent"
	}
	return "refined"
}

func (m *methodFlag) Set(text string) error {
	if text != "refined" && text != "patent" {
		return errors.New("want refined or patent")
	}
	*m = text == "patent"
	return nil
}
