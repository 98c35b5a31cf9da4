package integration

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"shoal/integration/internal/harness"
)

func TestAnExportWithLevelsSeedsTheNextDeployment(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	lines := func(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }
	edges := lines(harness.Output(t, harness.Command(t, "generate", "--vertices=600", "--nested=3", "--merges=0", "--edges=8000")))

	old := harness.New(t, "--levels=2")
	worker := old.StartWorker()
	old.Send(edges...)
	old.Drain()
	worker.Stop()
	members, table := old.Shoal("export"), filepath.Join(folder, "clusters.tsv")
	seed := filepath.Join(folder, "members.parquet")
	require.NoError(t, os.WriteFile(seed, []byte(old.Shoal("export", "--strength", "--format=parquet", "--cluster-table", table)), 0o600))
	written, err := os.ReadFile(table)
	require.NoError(t, err)
	assert.Greater(t, strings.Count(string(written), "\n2\t"), 2*strings.Count(string(written), "\n1\t"), "subclusters")
	assert.Len(t, lines(old.Shoal("export", "--edges")), 1+len(edges))

	// The second worker has no file, so all that it knows of the assignment was stored.
	slices.Sort(edges)
	next := harness.New(t, "--levels=2")
	worker = next.StartWorker("--initial-clusters", seed)
	next.Send(edges[:50]...)
	next.Drain()
	worker.Stop()
	next.StartWorker()
	next.Send(edges[50:]...)
	next.Drain()
	assert.Equal(t, members, next.Shoal("export"))
}
