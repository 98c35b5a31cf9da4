package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDemoTellsLifecycleEventsRingsAndResampling(t *testing.T) {
	t.Parallel()
	out, _, err := invoke(t.Context(), "", "demo")
	require.NoError(t, err)
	for _, kind := range []string{"birth", "merge", "split", "death", "ring"} {
		require.Regexp(t, `(?m)^2026\S+ \S+  `+kind+` `, out)
	}
	require.NotRegexp(t, `\) into \d+, now`, out, "merges of clusters are for --min-size")
	require.Regexp(t, `threshold falls from 1.00 to 0\.\d+: re-sampling`, out)
	require.Regexp(t, `(?s)Summary.* [1-9]\d* dropped by re-sampling.*events    \d+ births`, out)
}
