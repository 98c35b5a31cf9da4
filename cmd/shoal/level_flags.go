package main

import (
	"github.com/spf13/pflag"

	"shoal/internal/engine"
)

func addLevelFlags(flags *pflag.FlagSet, settings *engine.Settings) {
	flags.IntVar(&settings.Levels.Count, "levels", settings.Levels.Count, "nested levels of clusters: 2 divides each into subclusters, and 3 those again")
}
