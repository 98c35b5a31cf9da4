package judge

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func soundEvidence() Evidence {
	merge := Change{Type: "merge", Seq: 3, From: 2, Into: 1, FromSize: 2, Size: 4}
	final := func() Membership { return Membership{"a": 1, "b": 1, "c": 3} }
	return Evidence{
		changes: []Change{
			{Type: "join", Seq: 1, Into: 1, Members: []string{"a", "b"}},
			{Type: "join", Seq: 2, Into: 2, Members: []string{"c", "d"}},
			merge,
			{Type: "split", Seq: 4, From: 1, Into: 3, Members: []string{"c"}},
			{Type: "leave", Seq: 5, From: 1, Members: []string{"d"}},
		},
		merges:    []Change{merge},
		lifecycle: []lifecycleEvent{{Seq: 1, ChangeSeq: 2}, {Seq: 2, ChangeSeq: 3, After: []struct{ Cluster uint64 }{{1}}}},
		rings:     []ring{{Ring: 1, Revision: 1}, {Ring: 1, Revision: 2}},
		paths:     map[string][3]uint64{"a": {1, 1}, "b": {1, 2}, "c": {3, 3}},
		members:   final(),
		Export:    final(),
		Status:    &GraphStatus{Seq: 5, Vertices: 3, Clusters: 2},
		snapshots: []snapshot{
			{dir: "owner", seq: 5, members: final(), edges: Edges{{"a", "b"}: 2, {"b", "c"}: 1}, announced: announced{2, map[uint64]int{1: 2}}},
			{dir: "stale", seq: 1, members: Membership{"a": 1, "b": 1}, edges: Edges{{"a", "b"}: 1}},
		},
	}
}

func TestJudgeFindsEachViolation(t *testing.T) {
	sent := Edges{{"a", "b"}: 2, {"b", "c"}: 1}
	require.NoError(t, soundEvidence().judge(Exactly(sent)))

	for name, c := range map[string]struct {
		spoil func(*Evidence)
		want  string
	}{
		"gap":                      {func(e *Evidence) { e.changes = slices.Delete(e.changes, 3, 4) }, "seq 4 was due"},
		"repeat":                   {func(e *Evidence) { e.changes = append(e.changes, e.changes[4]) }, "seq 6 was due"},
		"wrong source":             {func(e *Evidence) { e.changes[3].From = 2 }, `"c" is in cluster 1, not 2`},
		"second join":              {func(e *Evidence) { e.changes[1].Members[0] = "a" }, `"a" is in cluster 1, not 0`},
		"reused ID":                {func(e *Evidence) { e.changes[3].Into = 2 }, "used again"},
		"empty event":              {func(e *Evidence) { e.changes[3].Members = nil }, "moves nobody"},
		"wrong size":               {func(e *Evidence) { e.changes[2].Size = 5 }, "should be 2 and 4"},
		"lost merge":               {func(e *Evidence) { e.merges = nil }, "merges topic"},
		"lost tombstone":           {func(e *Evidence) { e.members["d"] = 1 }, "members topic"},
		"short export":             {func(e *Evidence) { delete(e.Export, "a") }, "export"},
		"wrong status":             {func(e *Evidence) { e.Status.Clusters = 3 }, "status says"},
		"unlisted":                 {func(e *Evidence) { e.Status = nil }, "status says"},
		"aborted write":            {func(e *Evidence) { e.snapshots[1].members["c"] = 2 }, "Pebble in stale"},
		"store runs ahead":         {func(e *Evidence) { e.snapshots[1].seq = 6 }, "stale holds seq 6"},
		"store lags":               {func(e *Evidence) { e.snapshots, e.lifecycle = e.snapshots[1:], nil }, "no data directory"},
		"repeated lifecycle event": {func(e *Evidence) { e.lifecycle = append(e.lifecycle, e.lifecycle[1]) }, "seq 3 was due"},
		"lost lifecycle event":     {func(e *Evidence) { e.lifecycle = e.lifecycle[:1] }, "end at seq 1"},
		"unknown community":        {func(e *Evidence) { e.lifecycle[1].After[0].Cluster = 2 }, "does not exist"},
		"early lifecycle event":    {func(e *Evidence) { e.lifecycle[1].ChangeSeq = 6 }, "never published"},
		"repeated ring":            {func(e *Evidence) { e.rings = append(e.rings, e.rings[1]) }, "revision 3 was due"},
		"lost ring":                {func(e *Evidence) { e.rings = e.rings[:1] }, "never published"},
		"divided subcluster":       {func(e *Evidence) { e.paths["c"] = [3]uint64{3, 2} }, "subcluster 2"},
		"lost edge":                {func(e *Evidence) { delete(e.snapshots[0].edges, Pair{"b", "c"}) }, "has 0 and should have 1"},
		"repeated edge":            {func(e *Evidence) { e.snapshots[0].edges[Pair{"a", "b"}]++ }, "has 3 and should have 2"},
	} {
		t.Run(name, func(t *testing.T) {
			e := soundEvidence()
			c.spoil(&e)
			require.ErrorContains(t, e.judge(Exactly(sent)), c.want)
		})
	}
}

func TestASampleMayLackEdgesButNotRepeatThem(t *testing.T) {
	judge := Within(Edges{{"a", "b"}: 2, {"b", "c"}: 1})
	require.NoError(t, judge(Edges{{"a", "b"}: 1}))
	require.Error(t, judge(Edges{{"b", "c"}: 2}))
	require.Error(t, judge(Edges{{"c", "b"}: 1}))
}

func TestReplayGoesByTime(t *testing.T) {
	story := []Record{
		{Src: "a", Dst: Names{"b", "a"}},
		{Src: "b", Dst: Names{"a"}, Weight: 2},
		{Op: "remove", Src: "a", Dst: Names{"b"}},
		{Src: "a", Dst: Names{"c"}, ID: "replaced"},
		{Src: "a", Dst: Names{"d"}, ID: "replaced"},
		{Src: "a", Dst: Names{"e"}, ID: "removed"},
		{Op: "remove", ID: "removed"},
		{Src: "a", Dst: Names{"gone"}},
		{Src: "a", Dst: Names{"gone"}, Graph: "other"},
		{Op: "erase", Src: "gone"},
		{Src: "gone", Dst: Names{"b"}},
	}
	input := []Input{{Value: []byte("not JSON")}}
	for i, record := range slices.Backward(story) {
		record.Time = time.Unix(int64(i), 0)
		input = append(input, Input{Value: []byte(record.String())})
	}
	require.Equal(t, map[string]Edges{
		"default": {{"b", "a"}: 2, {"a", "d"}: 1, {"gone", "b"}: 1},
		"other":   {{"a", "gone"}: 1},
	}, Replay(input))
}
