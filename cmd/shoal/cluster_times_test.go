package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRingsNeedATimeOnEveryRow(t *testing.T) {
	rings := filepath.Join(t.TempDir(), "rings.jsonl")
	const unnamed = "src,object,liked_at\nada,p,1772366840\nbo,p,1772368456\n"
	for content, want := range map[string]string{
		unnamed:           `--field time=COLUMN; if "liked_at" holds them, pass --field time=liked_at`,
		"ada bo\nbo cy\n": "--field time=COLUMN",
		"src,object,time\nada,p,\nbo,p,1772368456\n": "1 event without one",
	} {
		_, _, err := invoke(t.Context(), "", "cluster", tempFile(t, "actions", content), "--rings", rings)
		require.ErrorContains(t, err, want)
	}
	_, _, err := invoke(t.Context(), "", "cluster", tempFile(t, "actions", unnamed), "--rings", rings, "--field", "time=liked_at")
	require.NoError(t, err)
}

func TestAColumnOfTimesIsNotOfferedAsWeights(t *testing.T) {
	_, notes, err := invoke(t.Context(), "", "cluster", tempFile(t, "edges", "src,dst,when,calls\nada,bo,1772366840,3\n"))
	require.NoError(t, err)
	require.Contains(t, notes, "--field time=when")
	require.Contains(t, notes, "--field weight=calls")
}
