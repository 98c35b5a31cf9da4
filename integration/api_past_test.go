package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"shoal/integration/internal/harness"
)

func TestAPIRemembersThePastAfterATakeOverUntilAnErasure(t *testing.T) {
	t.Parallel()
	d := harness.New(t, "--partitions", "1")
	first := d.StartWorker()
	ants, bees, cods := group("ant", 8), group("bee", 5), group("cod", 20)
	for _, names := range [][]string{ants, bees, cods} {
		d.Send(slices.Concat(befriend("", names, names), befriend("other", names, names))...)
	}
	d.Drain()
	apart := d.Export("default")
	d.Send(befriend("", ants, bees)...)
	seq := d.Drain().Graphs[0].Seq
	heir := d.Export("default")["ant0"]
	merged := apart["ant0"] + apart["bee0"] - heir
	require.NotEqual(t, heir, merged)

	type changes struct {
		Seq     uint64
		Missed  bool
		Changes []json.RawMessage
	}
	const graph = "/v1/graphs/default"
	before := map[string]changes{}
	for _, path := range []string{"/changes?after=0&limit=1000", "/changes?type=merge"} {
		awaitAnswer(t, first.URL(graph+path), func(got changes) bool {
			before[path] = got
			return got.Seq == seq && !got.Missed && len(got.Changes) > 0
		})
	}
	// Another graph of the partition then makes far more changes.
	var busy []string
	for i := range 3000 {
		busy = append(busy, fmt.Sprintf(`{"graph":"other","src":"a%d","dst":"b%d"}`, i, i))
	}
	d.Send(busy...)
	d.Drain()
	first.Stop()

	second := d.StartWorker()
	awaitAnswer(t, second.URL(fmt.Sprint(graph, "/clusters/", merged)), func(got struct{ ID uint64 }) bool { return got.ID == heir })
	for path, want := range before {
		awaitAnswer(t, second.URL(graph+path), func(got changes) bool { return reflect.DeepEqual(want, got) })
	}

	history := func(args ...string) string {
		return harness.Output(t, harness.Command(t, append([]string{"history", "--api", second.URL("")}, args...)...))
	}
	moved := "bee0"
	if apart[moved] == heir {
		moved = "ant0"
	}
	require.Regexp(t, fmt.Sprintf(`(?s)joined cluster.*merge  from cluster %d to %d, with \d others\n%s is in cluster %[2]d`, merged, heir, moved), history(moved))
	require.Regexp(t, fmt.Sprintf(`(?s)began: .*ended: .*last members: .*Cluster %d has ended, and its members went on to cluster %d`, merged, heir), history("--cluster", fmt.Sprint(merged)))

	require.Contains(t, second.Get(graph+"/changes?type=merge"), moved)
	d.Send(fmt.Sprintf(`{"op":"erase","src":%q}`, moved))
	d.Drain()
	awaitAnswer(t, second.URL(graph+"/changes?limit=1000"), func(got json.RawMessage) bool { return !bytes.Contains(got, []byte(moved)) })
	require.Contains(t, harness.Run(t, harness.Command(t, "history", "--api", second.URL(""), moved)).Stderr, "now or in its history")
}
