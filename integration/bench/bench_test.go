// Package bench_test keeps the benchmarks runnable. It times nothing.
package bench_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"shoal/integration/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func script(t *testing.T, name string, args ...string) string {
	python := harness.NeedTool(t, "python3")
	if exec.Command(python, "-c", "import igraph, numpy").Run() != nil {
		harness.Missing(t, "the Python packages igraph and numpy")
	}
	common := []string{"-B", name, "--shoal", harness.Binary(t), "--work", t.TempDir()}
	return harness.Output(t, exec.Command(python, append(common, args...)...))
}

func TestQualityOfPlainCommunitiesMatchesLeiden(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "planted")
	require.NoError(t, os.Mkdir(folder, 0o755))
	edges := harness.Output(t, harness.Command(t, "generate", "--vertices", "200", "--community-size", "20", "--mixing", "0.05", "--format", "tsv"))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "edges.tsv"), []byte(edges), 0o644))

	tables := script(t, "quality.py", filepath.Dir(folder), "--only", "end", "midway", "removal")
	rows := regexp.MustCompile(`(?m)^\| planted \| ([\d.]+)%`).FindAllStringSubmatch(tables, -1)
	require.Len(t, rows, 3, tables)
	for _, row := range rows {
		share, err := strconv.ParseFloat(row[1], 64)
		require.NoError(t, err)
		require.InDelta(t, 100, share, 3, tables)
	}
}

func TestSpeedPrintsWhatItMeasured(t *testing.T) {
	t.Parallel()
	require.Contains(t, script(t, "speed.py", "--runs", "1", "commands/generate"), "| `generate` |")
}
