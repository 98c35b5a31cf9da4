package main

import (
	"github.com/spf13/pflag"

	"shoal/internal/engine"
	"shoal/internal/settings"
)

// addEngineFlags binds the flags of every command that clusters.
func addEngineFlags(flags *pflag.FlagSet, s *engine.Settings) { settings.AddEngineFlags(flags, s) }
