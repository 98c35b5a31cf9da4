package main

import (
	"compress/gzip"
	"io"
	"os"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
)

func TestOutputFilesWithMisleadingNamesAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, flag := range []string{"--changes", "--lifecycle", "--rings", "--cluster-table"} {
		for name, want := range map[string]string{"-": "write ./-", "--strength": "write ./--strength", "c.xlsx": "not written"} {
			_, _, err := invoke(t.Context(), "", "cluster", tempFile(t, "edges", "src,dst,time\nada,bo,1772366400\n"), flag, name)
			require.ErrorContains(t, err, want)
			require.NoFileExists(t, name)
		}
	}
}

func TestOutputFilesAreCompressedAsTheirNamesSay(t *testing.T) {
	t.Chdir(t.TempDir())
	_, _, err := invoke(t.Context(), "", "cluster", tempFile(t, "edges", "ada bo\n"), "--cluster-table", "c.csv.gz", "--changes", "c.jsonl.zst")
	require.NoError(t, err)

	file, err := os.Open("c.csv.gz")
	require.NoError(t, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	require.NoError(t, err)
	table, err := io.ReadAll(unpacked)
	require.NoError(t, err)
	require.Contains(t, string(table), "level,cluster,")

	packed, err := os.ReadFile("c.jsonl.zst")
	require.NoError(t, err)
	changes, err := zstd.DecodeTo(nil, packed)
	require.NoError(t, err)
	require.Contains(t, string(changes), `"type":"join"`)
}

func TestSummaryOfOneEdgeIsInTheSingular(t *testing.T) {
	_, notes, err := invoke(t.Context(), "", "cluster", tempFile(t, "edges", "ada bo\n"))
	require.NoError(t, err)
	require.Contains(t, notes, "2 vertices in 1 cluster, from 1 edge retained")
}
