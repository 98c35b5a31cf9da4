package integration

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/integration/internal/harness"
	"shoal/topics"
)

func needKafkaPython(t *testing.T) string {
	python := harness.NeedTool(t, "python3")
	if exec.Command(python, "-c", "import confluent_kafka").Run() != nil {
		harness.Missing(t, "Python's confluent-kafka")
	}
	return python
}

func membershipExample(ctx context.Context, python string, d *harness.Deployment) *exec.Cmd {
	return exec.CommandContext(ctx, python, filepath.Join(harness.Root(), "examples/python/membership.py"),
		"--brokers", strings.Join(d.Broker.Addrs, ","), "--name", d.Name)
}

func TestLateJoinersEndWithTheExport(t *testing.T) {
	t.Parallel()
	python := needKafkaPython(t)
	d := harness.New(t)
	d.StartWorker()
	stream := harness.NewStream(7)
	stream.Edits = 0.1
	d.Send(stream.Next(2000)...)
	d.Drain()

	// The history is gone, as it would be after some days.
	ends, err := d.Admin.ListEndOffsets(t.Context(), d.Topic("changes"))
	require.NoError(t, err)
	_, err = d.Admin.DeleteRecords(t.Context(), ends.Offsets())
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	example := membershipExample(ctx, python, d)
	var printed bytes.Buffer
	example.Stdout = &printed
	stderr, err := example.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, example.Start())
	log := bufio.NewScanner(stderr)
	awaitLine := func(text string) {
		var lines []string
		for log.Scan() {
			if lines = append(lines, log.Text()); strings.Contains(log.Text(), text) {
				return
			}
		}
		t.Fatalf("the example never said %q, only %q", text, lines)
	}

	d.Send(stream.Next(2000)...)
	subscriber := topics.Subscriber{Connect: []kgo.Opt{kgo.SeedBrokers(d.Broker.Addrs...)}, Name: topics.Name(d.Name)}
	membership, err := subscriber.Join(ctx)
	require.NoError(t, err)
	awaitLine("joined with")
	d.Send(stream.Next(2000)...)
	seq := d.Drain().Graphs[0].Seq
	want := d.Export("default")

	awaitLine(fmt.Sprintf("at change %d,", seq))
	require.NoError(t, example.Process.Signal(os.Interrupt))
	require.NoError(t, example.Wait())
	got := harness.Membership{}
	for line := range bytes.Lines(printed.Bytes()) {
		var member topics.Member
		require.NoError(t, json.Unmarshal(line, &member))
		got[member.Vertex] = member.Cluster
	}
	require.Equal(t, want, got)

	caughtUp := errors.New("caught up")
	require.ErrorIs(t, membership.Follow(ctx, func(change topics.Change) error {
		if change.Seq == seq {
			return caughtUp
		}
		return nil
	}), caughtUp)
	got, _ = membership.Snapshot("default")
	require.Equal(t, want, got)
}

func TestEventsFitTheirSchemas(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.StartWorker()
	stream := harness.NewStream(8)
	stream.Edits = 0.2
	for range 4 {
		d.Send(stream.Next(1500)...)
		d.Drain()
	}
	types := map[string]bool{}
	for _, change := range d.Changes("changes") {
		types[change.Type] = true
	}
	require.Len(t, types, 5, "the stream should cause every type of change")

	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	for topic, name := range map[string]string{"changes": "change", "merges": "change", "members": "member"} {
		schema, err := compiler.Compile(filepath.Join(harness.Root(), "schemas", name+".schema.json"))
		require.NoError(t, err)
		records := d.Broker.Read(d.Topic(topic))
		require.NotEmpty(t, records)
		for _, record := range records {
			if record.Value == nil && topic == "members" {
				continue
			}
			value, err := jsonschema.UnmarshalJSON(bytes.NewReader(record.Value))
			require.NoError(t, err)
			require.NoError(t, schema.Validate(value), "%s", record.Value)
		}
	}
}

func TestRunningReadersTellAReset(t *testing.T) {
	t.Parallel()
	python := needKafkaPython(t)
	d := harness.New(t)
	worker := d.StartWorker()
	d.Send(`{"src":"ada","dst":"bo"}`)
	d.Drain()

	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	var readers []*exec.Cmd
	var outputs []*bufio.Reader
	for _, reader := range []*exec.Cmd{d.Command("tail", "--all"), membershipExample(ctx, python, d)} {
		pipe, err := reader.StdoutPipe()
		require.NoError(t, err)
		reader.Stderr = reader.Stdout
		require.NoError(t, reader.Start())
		readers, outputs = append(readers, reader), append(outputs, bufio.NewReader(pipe))
	}
	awaitJoins := func() {
		for _, output := range outputs {
			line, err := output.ReadString('\n')
			require.NoError(t, err)
			require.Contains(t, line, "join")
		}
	}
	awaitJoins()
	d.Send(`{"src":"eve","dst":"fay"}`)
	awaitJoins()
	subscriber := topics.Subscriber{Connect: []kgo.Opt{kgo.SeedBrokers(d.Broker.Addrs...)}, Name: topics.Name(d.Name)}
	firstChange := func() (first topics.Change) {
		require.ErrorIs(t, subscriber.Changes(ctx, func(c topics.Change) error { first = c; return io.EOF }), io.EOF)
		return first
	}
	before := firstChange()
	require.True(t, before.Backlog)

	worker.Stop()
	d.Shoal("reset", "--yes", "--data-dir", worker.DataDir)
	d.StartWorker()
	d.Drain()
	// librdkafka may go on at its old offset, and then needs a record past it to tell by.
	for i := range 2 {
		d.Send(fmt.Sprintf(`{"src":"cy%d","dst":"dan"}`, i))
		d.Drain()
	}
	after := firstChange()
	require.Equal(t, before.Seq, after.Seq)
	require.NotEqual(t, before.Deployment, after.Deployment)
	for i, reader := range readers {
		rest, err := io.ReadAll(outputs[i])
		require.NoError(t, err)
		require.Error(t, reader.Wait())
		require.Contains(t, string(rest), "the deployment has been reset or restored")
	}
}
