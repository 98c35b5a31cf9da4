package main

import (
	"fmt"

	"github.com/spf13/pflag"

	"shoal/internal/engine"
)

// checkRingFlags refuses flags that would do nothing.
func checkRingFlags(flags *pflag.FlagSet, rings engine.RingSettings) error {
	for _, name := range []string{"ring-interval", "ring-objects", "ring-accounts"} {
		if flags.Changed(name) && !rings.Enabled {
			return fmt.Errorf("--%s needs --rings", name)
		}
	}
	return nil
}
