package integration

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"shoal/integration/internal/harness"
	"shoal/topics"
)

// plantedDay returns ten hours of follows and likes in order of time, with a viral
// post and a ring of each kind, and those rings by kind with the time of their last action.
func plantedDay() (records []string, planted map[string]topics.Ring) {
	const people, size = 2000, 20
	type timed struct {
		time   time.Time
		record string
	}
	var day []timed
	random, start := rand.New(rand.NewPCG(1, 0)), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	add := func(from, within time.Duration, src, dst, object string) time.Time {
		at := start.Add(from + time.Duration(random.Int64N(int64(within)))).Truncate(time.Millisecond)
		day = append(day, timed{at, fmt.Sprintf(`{"src":%q,"dst":%q,"object":%q,"time":%q}`, src, dst, object, at.Format(time.RFC3339Nano))})
		return at
	}
	someone := func() string { return fmt.Sprint("v", random.IntN(people)) }
	for i := range 6000 {
		author := someone()
		add(0, 10*time.Hour, someone(), someone(), "")
		add(0, 10*time.Hour, someone(), author, author+"/post")
		if i < people/2 {
			add(7*time.Hour, 10*time.Minute, someone(), "star", "viral")
		}
	}
	var links, coaction topics.Ring
	for a := range size {
		links.Members, coaction.Members = append(links.Members, fmt.Sprint("v", a)), append(coaction.Members, fmt.Sprint("bot", a))
		for b := range a {
			at := add(6*time.Hour, 10*time.Minute, links.Members[a], links.Members[b], "")
			links.Last = slices.MaxFunc([]time.Time{links.Last, at}, time.Time.Compare)
		}
		for turn := range 10 {
			at := add(9*time.Hour+time.Duration(turn)*2*time.Minute, time.Minute, coaction.Members[a], "customer", fmt.Sprint("ad", turn))
			coaction.Last = slices.MaxFunc([]time.Time{coaction.Last, at}, time.Time.Compare)
		}
	}
	slices.SortFunc(day, func(a, b timed) int { return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.record, b.record)) })
	for _, event := range day {
		records = append(records, event.record)
	}
	return records, map[string]topics.Ring{topics.LinkRing: links, topics.CoactionRing: coaction}
}

func TestRingsOnSixPartitionsWithSamplingAndKills(t *testing.T) {
	t.Parallel()
	records, planted := plantedDay()
	d := harness.New(t, "--rings", "--max-edges", fmt.Sprint(len(records)/10))
	d.Inputs = []string{d.Topic("actions")}
	d.CreateTopic(d.Inputs[0], 6, nil)
	send := func(records []string) { d.Produce(harness.Deal(d.Inputs[0], 6, records)...) }
	during := func(text string) int {
		return slices.IndexFunc(records, func(record string) bool { return strings.Contains(record, text) })
	}
	// One kill comes while the link ring is at work, and one, with the loss of the disk, between the other's objects.
	first, second := during("T06:04"), during(`"ad3"`)
	send(records[:first])
	worker := d.StartWorker("--input", d.Inputs[0])
	d.Drain()
	send(records[first:second])
	worker.Kill()
	worker.Start()
	d.Drain()
	worker.Kill()
	require.NoError(t, os.RemoveAll(worker.DataDir))
	send(records[second:])
	worker.Start()
	status := d.Drain()
	require.Less(t, status.Graphs[0].Threshold, 0.15)

	told := map[string][]topics.Ring{}
	for i, record := range d.Broker.Read(d.Topic("rings")) {
		var ring topics.Ring
		require.NoError(t, json.Unmarshal(record.Value, &ring))
		require.Equal(t, uint64(i+1), ring.Seq)
		told[ring.Kind] = append(told[ring.Kind], ring)
	}
	for kind, want := range planted {
		require.NotEmpty(t, told[kind], kind)
		size := 0
		for i, ring := range told[kind] {
			require.Equal(t, []any{told[kind][0].Ring, i + 1}, []any{ring.Ring, ring.Revision}, "a %s ring was told twice", kind)
			require.Greater(t, ring.Size, size)
			require.Subset(t, want.Members, ring.Members)
			require.WithinRange(t, ring.Time, ring.Last, want.Last.Add(5*time.Minute))
			size = ring.Size
		}
		require.Greater(t, size, len(want.Members)*9/10)
	}
}
