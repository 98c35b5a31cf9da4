package integration

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"shoal/integration/internal/harness"
)

func TestAPIRemembersChangesAndSuccessorsAfterATakeOver(t *testing.T) {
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
	first.Stop()

	second := d.StartWorker()
	awaitAnswer(t, second.URL(fmt.Sprint(graph, "/clusters/", merged)), func(got struct{ ID uint64 }) bool { return got.ID == heir })
	for path, want := range before {
		awaitAnswer(t, second.URL(graph+path), func(got changes) bool { return reflect.DeepEqual(want, got) })
	}
}
