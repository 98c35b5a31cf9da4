package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCheckDescribesEachRecord(t *testing.T) {
	out, _, err := invoke(t.Context(), "", "check", tempFile(t, "events.jsonl", `
{"src":"ada","dst":["bo","\u001b[2J"],"time":1772366400,"weight":0.1,"id":7,"graph":"eu","text":"hi"}
{"src":"ada","text":"hi"}
{"op":"remove","id":7}
{"src":"bo","dst":"bo"}`))
	require.NoError(t, err)
	require.Equal(t, `line 2: add ada → bo, "\x1b[2J" time=2026-03-01T12:00:00Z weight=0.1 id=7 graph=eu text="hi"
line 3: add ada (no edge) time=2026-03-01T12:00:00.000001Z text="hi"
line 4: remove time=2026-03-01T12:00:00.000002Z id=7
line 5: skipped 1 self-loop
`, out)
}

func TestCheckGivesDoubtsOnceItHasReadAll(t *testing.T) {
	path := tempFile(t, "edges.csv", "kunde,laden\nada,bo\nbo,cy\n")
	for limit, doubted := range map[string]bool{"0": true, "2": false} {
		_, notes, err := invoke(t.Context(), "", "check", path, "--limit", limit)
		require.NoError(t, err)
		require.Equal(t, doubted, strings.Contains(notes, "--header yes"))
	}
}

func TestCheckDoesNotAllocateForEachRecord(t *testing.T) {
	const records = 20_000
	path := tempFile(t, "events.jsonl", strings.Repeat(`{"src":"ada","dst":"bo","time":1772366400}`+"\n", records))
	for _, format := range []string{"--json=false", "--json"} {
		allocations := testing.AllocsPerRun(1, func() {
			check := newCheckCommand()
			check.SetOut(io.Discard)
			check.SetErr(io.Discard)
			check.SetArgs([]string{path, "--limit=0", format})
			require.NoError(t, check.ExecuteContext(t.Context()))
		})
		require.Less(t, allocations, records/10.0, format)
	}
}
