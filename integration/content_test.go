package integration

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"shoal/integration/internal/harness"
)

const trades, tradeSize = 3, 60

// tradesPeople returns links too noisy to find the trades by, and texts that name
// them. Vertex "v7" has trade 7 % trades. The last ten have no link.
func tradesPeople() (links, texts [][2]string) {
	const people = trades * tradeSize
	random := rand.New(rand.NewPCG(1, 0))
	for v := range people {
		text := "The weather, today:"
		for range 8 {
			text += fmt.Sprintf(" #Trade%d_%d", v%trades, random.IntN(12))
		}
		texts = append(texts, [2]string{fmt.Sprint("v", v), text})
		for i := range 4 {
			u := random.IntN(people - 10)
			if v < people-10 && u != v && (u%trades == v%trades || i == 0) {
				links = append(links, [2]string{fmt.Sprint("v", v), fmt.Sprint("v", u)})
			}
		}
	}
	return links, texts
}

// requireTrades checks that nearly everyone is in a cluster of their own trade alone.
func requireTrades(t *testing.T, members harness.Membership, people int) (clusters int) {
	require.Len(t, members, people)
	counts := map[uint64][trades]int{}
	for name, id := range members {
		var v int
		_, err := fmt.Sscanf(name, "v%d", &v)
		require.NoError(t, err)
		count := counts[id]
		count[v%trades]++
		counts[id] = count
	}
	inMajority := 0
	for _, count := range counts {
		inMajority += max(count[0], count[1], count[2])
	}
	require.Greater(t, inMajority, people*9/10)
	return len(counts)
}

func writeRows(t *testing.T, rows [][2]string) string {
	var text strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&text, "%s\t%s\n", row[0], row[1])
	}
	path := filepath.Join(t.TempDir(), "rows.tsv")
	require.NoError(t, os.WriteFile(path, []byte(text.String()), 0o600))
	return path
}

func parseMembers(t *testing.T, rows string) harness.Membership {
	members := harness.Membership{}
	for row := range strings.Lines(rows) {
		var name string
		var id uint64
		_, err := fmt.Sscan(row, &name, &id)
		require.NoError(t, err)
		members[name] = id
	}
	return members
}

func TestContentOnAStreamSurvivesKillAndLostDisk(t *testing.T) {
	t.Parallel()
	links, texts := tradesPeople()
	var records []string
	for i := range max(len(links), len(texts)) {
		if i < len(links) {
			records = append(records, fmt.Sprintf(`{"src":%q,"dst":%q}`, links[i][0], links[i][1]))
		}
		if i < len(texts) {
			records = append(records, fmt.Sprintf(`{"id":"post%d","src":%q,"text":%q}`, i, texts[i][0], texts[i][1]))
		}
	}
	d := harness.New(t, "--content")
	worker := d.StartWorker()
	d.Send(records[:200]...)
	d.Drain()
	d.Send(records[200:]...)
	worker.Kill()
	worker.Start()
	d.Drain()
	members := d.Export("default")
	require.Equal(t, trades, requireTrades(t, members, len(texts)))

	worker.Kill()
	require.NoError(t, os.RemoveAll(worker.DataDir))
	worker.Start()
	d.Send(`{"op":"remove","id":"post179"}`, `{"op":"erase","src":"v178"}`,
		fmt.Sprintf(`{"id":"post177","src":"v177","text":%q}`, texts[1][1]))
	after := d.Check()["default"]
	require.NotContains(t, after, "v179")
	require.NotContains(t, after, "v178")
	require.Equal(t, members["v175"], after["v177"], "an edit moves its author to the other trade's cluster")
	require.Equal(t, trades, requireTrades(t, after, len(texts)-2))
}

func TestContentInFiles(t *testing.T) {
	t.Parallel()
	links, texts := tradesPeople()
	edges, content := writeRows(t, links), writeRows(t, texts)
	shoal := func(t *testing.T, command string, args ...string) string {
		return harness.Output(t, harness.Command(t, append([]string{command, edges, "--content", content}, args...)...))
	}

	t.Run("cluster", func(t *testing.T) {
		require.Equal(t, trades, requireTrades(t, parseMembers(t, shoal(t, "cluster")), len(texts)))
		require.Equal(t, 5, requireTrades(t, parseMembers(t, shoal(t, "cluster", "--clusters", "5")), len(texts)))
		require.Equal(t, trades, requireTrades(t, parseMembers(t, shoal(t, "cluster", "--fusion", "paper", "--clusters", "3")), len(texts)))
	})

	t.Run("a vertex like no other is a cluster", func(t *testing.T) {
		lonely := writeRows(t, [][2]string{{"v0", "sea"}, {"hermit", "hush"}})
		members := parseMembers(t, harness.Output(t, harness.Command(t, "cluster", edges, "--content", lonely)))
		require.Contains(t, members, "hermit")
		for name, id := range members {
			require.Equal(t, name == "hermit", id == members["hermit"])
		}
	})

	for _, fusion := range []string{"paper", "weighted"} {
		t.Run("gpmetis "+fusion, func(t *testing.T) {
			gpmetis, dir := harness.NeedTool(t, "gpmetis"), t.TempDir()
			graph, names := filepath.Join(dir, "graph"), filepath.Join(dir, "names")
			require.NoError(t, os.WriteFile(graph, []byte(shoal(t, "backbone", "--fusion", fusion, "--format", "metis", "--names", names)), 0o600))
			harness.Output(t, exec.CommandContext(t.Context(), gpmetis, graph, "3"))
			rows := harness.Output(t, exec.CommandContext(t.Context(), "paste", names, graph+".part.3"))
			requireTrades(t, parseMembers(t, rows), len(texts))
		})
		t.Run("mcl "+fusion, func(t *testing.T) {
			mcl := exec.CommandContext(t.Context(), harness.NeedTool(t, "mcl"), "-", "--abc", "-I", "2", "-o", "-")
			mcl.Stdin = strings.NewReader(shoal(t, "backbone", "--fusion", fusion))
			members := harness.Membership{}
			for id, line := range strings.Split(harness.Output(t, mcl), "\n") {
				for name := range strings.FieldsSeq(line) {
					members[name] = uint64(id)
				}
			}
			require.Less(t, requireTrades(t, members, len(texts)), len(texts)/5, "MCL cuts finely, but not to dust")
		})
	}

	t.Run("refusals", func(t *testing.T) {
		for message, args := range map[string][]string{
			"--alpha needs --fusion paper": {"cluster", edges, "--content", content, "--alpha", "0.3"},
			"--neighbors needs --content":  {"cluster", edges, "--neighbors", "5"},
			"cannot go with":               {"cluster", edges, "--clusters", "3", "--resolution", "2"},
			"needs --method refined":       {"cluster", edges, "--content", content, "--method", "patent"},
			"no words in":                  {"cluster", edges, "--content", writeRows(t, [][2]string{{"v0", "?!"}})},
			"a backbone needs text":        {"backbone", edges},
			"between 0 and 1":              {"backbone", edges, "--content", content, "--alpha", "NaN"},
			"input file, which it would":   {"backbone", edges, "--content", content, "--names", content},
			"can be standard input":        {"backbone", "-", "--content", "-"},
		} {
			result := harness.Run(t, harness.Command(t, args...))
			require.NotZero(t, result.Code, message)
			require.Contains(t, result.Stderr, message)
		}
	})
}
