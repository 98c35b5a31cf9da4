package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/kafka"
	"shoal/topics"
)

// invoke runs a command in this process, and returns its standard output and error.
func invoke(ctx context.Context, stdin string, args ...string) (string, string, error) {
	var out, diagnostics bytes.Buffer
	root := newRootCommand()
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&diagnostics)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	return out.String(), diagnostics.String(), err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(text []byte) (int, error) { return f(text) }

func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// twoCliquesGrowTogether has a vertex whose name is a terminal escape.
func twoCliquesGrowTogether() string {
	var lines strings.Builder
	link := func(a, b string) {
		fmt.Fprintf(&lines, `{"src":"%s","dst":"%s","time":%d}`+"\n", a, b, 1_700_000_000+lines.Len())
	}
	for _, pair := range []string{"aa", "bb", "cc", "dd", "ee", "ab"} {
		for i := range 100 {
			link(fmt.Sprint(pair[:1], i/10), fmt.Sprint(pair[1:], i%10))
		}
	}
	link(`\u001b[2J`, "c0")
	return lines.String()
}

func TestDemoOfAFile(t *testing.T) {
	t.Parallel()
	out, _, err := invoke(t.Context(), "", "demo", tempFile(t, "edges.jsonl", twoCliquesGrowTogether()))
	require.NoError(t, err)
	require.Contains(t, out, "now 20 members")
	require.Contains(t, out, "51 vertices in 4 clusters")
	_, _, err = invoke(t.Context(), "", "demo", filepath.Join(t.TempDir(), "missing.csv"))
	require.ErrorContains(t, err, "missing.csv")
}

func TestStatusTailExportAndReset(t *testing.T) {
	t.Parallel()
	const password = "correct horse"
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "ada", password))
	require.NoError(t, err)
	defer broker.Close()
	dataDir := t.TempDir()
	// The password file is as Notepad saves it.
	connect := []string{"--brokers", broker.ListenAddrs()[0] + ", ", "--sasl", "SCRAM-SHA-256", "--sasl-user", "ada",
		"--sasl-password-file", tempFile(t, "password", "\ufeff"+password+"\r\n")}
	try := func(stdin string, args ...string) (string, error) {
		out, _, err := invoke(t.Context(), stdin, append(args, connect...)...)
		return out, err
	}
	shoal := func(args ...string) string {
		out, err := try("", args...)
		require.NoError(t, err)
		return out
	}
	_, err = try("", "status")
	require.ErrorIs(t, err, kafka.ErrNoDeployment)

	shoal("send", tempFile(t, "edges.jsonl", twoCliquesGrowTogether()))
	ctx, stop := context.WithCancel(t.Context())
	logs := make(chan string, 1)
	go func() {
		_, log, err := invoke(ctx, "", append([]string{"run", "--data-dir", dataDir, "--listen", "127.0.0.1:0", "--log-level", "debug"}, connect...)...)
		logs <- fmt.Sprint(log, "ended with ", err)
	}()
	require.Regexp(t, `^\{"lag":0,"graphs":\[\{"name":"default","retained":551,"vertices":51,"clusters":4,"threshold":1,"seq":\d+,"resolution":1,"modularity":0\.6`,
		shoal("status", "--wait", "--json"))

	// A tail that follows ends only when it is stopped, here by its first line.
	following, stopFollowing := context.WithCancel(t.Context())
	defer stopFollowing()
	var followed strings.Builder
	tail := newRootCommand()
	tail.SetArgs(append([]string{"tail"}, connect...))
	tail.SetOut(writerFunc(func(text []byte) (int, error) {
		stopFollowing()
		return followed.Write(text)
	}))
	require.NoError(t, tail.ExecuteContext(following))
	require.Contains(t, followed.String(), "merge  cluster")

	for _, args := range [][]string{{"tail", "--all", "--exit"}, {"tail", "--all", "--exit", "--json"}, {"export"}, {"export", "--format", "jsonl"}} {
		out := shoal(args...)
		require.NotContains(t, out, "\x1b", args)
		require.Contains(t, out, "[2J", args)
	}
	require.Equal(t, 51, strings.Count(shoal("export"), "\n"))
	large := shoal("tail", "--all", "--exit", "--json", "--min-size", "10")
	require.Contains(t, large, `"size":20`)
	for line := range strings.Lines(large) {
		var change topics.Change
		require.NoError(t, json.Unmarshal([]byte(line), &change))
		require.GreaterOrEqual(t, change.FromSize+len(change.Members), 10)
	}
	require.Empty(t, shoal("tail", "--exit", "--graph", "other"))
	_, err = try("", "export", "--graph", "other")
	require.ErrorContains(t, err, "such as default")

	stop()
	log := <-logs
	require.Contains(t, log, "ended with <nil>")
	require.NotContains(t, log, password)
	_, err = try("no\n", "reset")
	require.ErrorContains(t, err, "nothing was deleted")
	require.NotEmpty(t, shoal("export"))
	_, err = try("yes\r\n", "reset", "--data-dir", dataDir)
	require.NoError(t, err)
	require.NoDirExists(t, filepath.Join(dataDir, "pebble"))
	require.Nil(t, broker.TopicInfo("shoal.state"))
	require.NotNil(t, broker.TopicInfo("shoal.edges"))

	_, _, err = invoke(t.Context(), "", append([]string{"status"}, append(connect, "--sasl-user", "bo")...)...)
	require.ErrorContains(t, err, "--sasl")
	require.NotContains(t, err.Error(), password)
}

func TestAWorkerGoesOnAfterARecordThatExhaustsItsMapping(t *testing.T) {
	t.Parallel()
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "shoal.edges"))
	require.NoError(t, err)
	defer broker.Close()
	brokers := "--brokers=" + broker.ListenAddrs()[0]
	program := tempFile(t, "map.jq", `("x" * .weight) as $padding | {src, dst}`)
	// Not with 'send', whose records no mapping applies to.
	producer, err := kgo.NewClient(kgo.SeedBrokers(broker.ListenAddrs()...), kgo.DefaultProduceTopic("shoal.edges"))
	require.NoError(t, err)
	defer producer.Close()
	for _, edge := range []string{`"dst":"bo","weight":2`, `"dst":"eve","weight":1e9`, `"dst":"cy","weight":2`} {
		require.NoError(t, producer.ProduceSync(t.Context(), kgo.StringRecord(`{"src":"ada",`+edge+"}")).FirstErr())
	}

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func(dataDir string) {
		_, _, err := invoke(ctx, "", "run", brokers, "--data-dir", dataDir, "--listen", "127.0.0.1:0", "--map", program)
		ended <- err
	}(t.TempDir())
	_, _, err = invoke(ctx, "", "status", brokers, "--wait")
	require.NoError(t, err)
	members, _, err := invoke(ctx, "", "export", brokers)
	require.NoError(t, err)
	require.Regexp(t, `^ada\t\d+\nbo\t\d+\ncy\t\d+\n$`, members)
	stop()
	require.NoError(t, <-ended)
}
