package main

import (
	"fmt"

	"github.com/spf13/pflag"

	"shoal/internal/engine"
)

// addRingFlags binds the flags that say what a ring is. The command binds --rings itself.
func addRingFlags(flags *pflag.FlagSet, rings *engine.RingSettings) {
	flags.DurationVar(&rings.Interval, "ring-interval", rings.Interval, "two actions on an object this close in time are made together")
	flags.IntVar(&rings.Objects, "ring-objects", rings.Objects, "objects that two members of a co-action ring must act on together")
	flags.IntVar(&rings.Accounts, "ring-accounts", rings.Accounts, "members of the smallest ring")
}

// checkRingFlags refuses flags that would do nothing.
func checkRingFlags(flags *pflag.FlagSet, rings engine.RingSettings) error {
	for _, name := range []string{"ring-interval", "ring-objects", "ring-accounts"} {
		if flags.Changed(name) && !rings.Enabled {
			return fmt.Errorf("--%s needs --rings", name)
		}
	}
	return nil
}
