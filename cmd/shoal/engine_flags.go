package main

import (
	"github.com/spf13/pflag"

	"shoal/internal/engine"
	"shoal/internal/settings"
)

// addEngineFlags binds the flags of every command that clusters.
func addEngineFlags(flags *pflag.FlagSet, s *engine.Settings) { settings.AddEngineFlags(flags, s) }

// addContentFlags binds the flags of a command that clusters a stream.
func addContentFlags(flags *pflag.FlagSet, s *engine.Settings) { settings.AddContentFlags(flags, s) }

// addRingFlags binds the flags that say what a ring is. The command binds --rings itself.
func addRingFlags(flags *pflag.FlagSet, s *engine.RingSettings) { settings.AddRingFlags(flags, s) }
