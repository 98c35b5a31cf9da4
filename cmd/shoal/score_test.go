package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestScoreReadsWhatClusterWroteUnderAnotherEncoding(t *testing.T) {
	edges := tempFile(t, "edges.csv", "ada,zo\xeb\nzo\xeb,bo\nbo,ada\n")
	members, _, err := invoke(t.Context(), "", "cluster", edges, "--encoding", "windows-1252")
	require.NoError(t, err)
	out, _, err := invoke(t.Context(), "", "score", tempFile(t, "members.tsv", members), "--edges", edges, "--encoding", "windows-1252")
	require.NoError(t, err)
	require.Contains(t, out, "unassigned   0")
}

func TestScoreNamesWhatTheFilesDoNotShare(t *testing.T) {
	edges, members := tempFile(t, "edges.csv", "1,2\n"), tempFile(t, "members.csv", "1,1\n2,1\n3,1\n")
	_, notes, err := invoke(t.Context(), "", "score", members, "--edges", edges, "--truth", tempFile(t, "truth.csv", "1,a\n02,a\n"))
	require.NoError(t, err)
	require.Contains(t, notes, `without an edge: 1, first "3"`)
	require.Contains(t, notes, `unknown vertex: 1, first "02"`)

	_, _, err = invoke(t.Context(), "", "score", members, "--truth", tempFile(t, "truth.csv", "1.0,a\n"))
	require.ErrorContains(t, err, `such as "1.0", and the assignment such as "1"`)
	_, _, err = invoke(t.Context(), "", "score", tempFile(t, "twice.csv", "1,1\n1,2\n"), "--edges", edges)
	require.ErrorContains(t, err, `twice.csv: line 2: vertex "1" is in two clusters`)
}
