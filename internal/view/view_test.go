package view

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"shoal/internal/engine"
	"shoal/internal/event"
)

// viewTwin is a commit's state, kept the obvious way.
type viewTwin struct {
	edges   map[[2]string]float64 // directed
	members map[string]uint64
	seq     uint64
	blocks  map[string][]byte
}

func (w *viewTwin) Put(key string, value []byte) { w.blocks[key] = value }
func (w *viewTwin) Delete(key string)            { delete(w.blocks, key) }

func (w *viewTwin) read(key string) ([]byte, bool) { return w.blocks[key], w.blocks[key] != nil }

func (w *viewTwin) neighbours(vertex string) map[string]float64 {
	weights := map[string]float64{}
	for pair, weight := range w.edges {
		if i := slices.Index(pair[:], vertex); i >= 0 {
			weights[pair[1-i]] += weight
		}
	}
	return weights
}

// viewDriver feeds an engine and its twin.
type viewDriver struct {
	*engine.Engine
	View        *View
	unconfirmed []*engine.Commit
	history     []event.Change
	graphs      int
	twin        viewTwin
	random      *rand.Rand
	time        int64
}

const viewNames = 150

func newViewDriver(seed uint64) *viewDriver {
	d := &viewDriver{
		twin:   viewTwin{edges: map[[2]string]float64{}, members: map[string]uint64{}, blocks: map[string][]byte{}},
		random: rand.New(rand.NewPCG(seed, 0)),
	}
	d.open(engine.DefaultSettings(), nil)
	return d
}

func (d *viewDriver) open(settings engine.Settings, read func(string) ([]byte, bool)) {
	e, opened, err := engine.Open("g", settings, read)
	if err != nil {
		panic(err)
	}
	d.Engine, d.View, d.unconfirmed = e, New(opened), nil
}

// Confirm shows the oldest commit that the view has not seen.
func (d *viewDriver) Confirm() {
	d.View.Apply(d.unconfirmed[0], d.graphs)
	d.unconfirmed = d.unconfirmed[1:]
}

func (d *viewDriver) send(op event.Op, src, dst string, weight float32) {
	d.time++
	d.Apply([]event.Event{{Op: op, Src: []byte(src), Dst: []byte(dst), Weight: weight, Time: d.time}})
	switch op {
	case event.Add:
		d.twin.edges[[2]string{src, dst}] += float64(weight)
	case event.RemovePair:
		delete(d.twin.edges, [2]string{src, dst})
	default:
		maps.DeleteFunc(d.twin.edges, func(pair [2]string, _ float64) bool { return slices.Contains(pair[:], src) })
	}
}

// churn erases often, so that numbers and names are reused within one commit.
func (d *viewDriver) churn(events int) {
	for range events {
		a := d.random.IntN(viewNames)
		src, dst := fmt.Sprint("v", a), fmt.Sprint("v", (a+1+d.random.IntN(6))%viewNames)
		switch d.random.IntN(10) {
		case 0, 1:
			d.send(event.Erase, src, "", 0)
		case 2:
			d.send(event.RemovePair, src, dst, 0)
		default:
			d.send(event.Add, src, dst, float32(1+d.random.IntN(4))/2)
		}
	}
}

func (d *viewDriver) save() viewTwin {
	d.Finish()
	c := d.Save(&d.twin)
	d.unconfirmed, d.history = append(d.unconfirmed, c), append(d.history, c.Changes...)
	for m := range c.Members {
		if d.twin.members[m.Vertex] = m.Cluster; m.Cluster == 0 {
			delete(d.twin.members, m.Vertex)
		}
	}
	return viewTwin{maps.Clone(d.twin.edges), maps.Clone(d.twin.members), d.Stats().Seq, nil}
}

func (d *viewDriver) commit() {
	d.save()
	d.Confirm()
}

func (d *viewDriver) clique(prefixes ...string) {
	var names []string
	for _, prefix := range prefixes {
		for i := range 5 {
			names = append(names, fmt.Sprint(prefix, i))
		}
	}
	for i, a := range names {
		for _, b := range names[:i] {
			d.send(event.Add, a, b, 1)
		}
	}
}

func requireVertices(t *testing.T, v *View, want viewTwin) {
	for i := range viewNames {
		name := fmt.Sprint("v", i)
		got, err := v.Vertex(t.Context(), name, 1000)
		if want.members[name] == 0 {
			require.ErrorIs(t, err, ErrNotFound, name)
			continue
		}
		require.NoError(t, err)
		require.Equal(t, []uint64{want.seq, want.members[name]}, []uint64{got.Seq, got.Cluster})
		edges, ties := map[string]float64{}, map[uint64]float64{}
		for _, edge := range got.Edges {
			require.Equal(t, want.members[edge.Vertex], edge.Cluster)
			edges[edge.Vertex] += edge.Weight
			ties[edge.Cluster] += edge.Weight
		}
		require.Equal(t, want.neighbours(name), edges, name)
		require.Len(t, got.Ties, min(len(ties), listLength))
		for _, tie := range got.Ties {
			require.Equal(t, ties[tie.Cluster], tie.Weight)
		}
	}
}

func requireClusters(t *testing.T, v *View, want viewTwin) {
	members, between, volume := map[uint64][]string{}, map[[2]uint64]float64{}, map[uint64]float64{}
	for vertex, id := range want.members {
		members[id] = append(members[id], vertex)
		for neighbour, weight := range want.neighbours(vertex) {
			between[[2]uint64{id, want.members[neighbour]}] += weight
			volume[id] += weight
		}
	}
	var listed []ClusterSize
	for after, more := (ClusterSize{}), true; more; {
		page, err := v.Clusters(t.Context(), after, 3)
		require.NoError(t, err)
		if listed, more = append(listed, page.Clusters...), page.More; more {
			after = listed[len(listed)-1]
		}
	}
	require.Len(t, listed, len(members))
	require.True(t, slices.IsSortedFunc(listed, func(a, b ClusterSize) int { return cmp.Compare(b.Size, a.Size) }))

	for _, c := range listed {
		var names []string
		for resume := uint32(0); resume != 0 || names == nil; {
			page, err := v.Members(t.Context(), c.ID, resume, 4)
			require.NoError(t, err)
			names, resume = append(names, page.Members...), page.Resume
		}
		require.ElementsMatch(t, members[c.ID], names)

		detail, err := v.Cluster(t.Context(), c.ID)
		require.NoError(t, err)
		require.False(t, detail.Estimated)
		require.InDelta(t, between[[2]uint64{c.ID, c.ID}]/volume[c.ID], detail.Cohesion, 1e-6)
		require.Len(t, detail.Leaders, min(c.Size, listLength))
		for _, tie := range detail.Nearest {
			require.Equal(t, between[[2]uint64{c.ID, tie.Cluster}], tie.Weight)
		}
	}

	m, err := v.Map(t.Context(), 1000)
	require.NoError(t, err)
	require.Len(t, m.Clusters, len(members))
	for _, c := range m.Clusters {
		require.Contains(t, members[c.ID], c.Label)
	}
	require.Equal(t, len(between) > len(members), len(m.Links) > 0)
	for _, link := range m.Links {
		require.Equal(t, between[[2]uint64{link.A, link.B}], link.Weight)
	}
}

func TestViewShowsTheLastConfirmedSave(t *testing.T) {
	for seed := range uint64(2) {
		d := newViewDriver(seed)
		saves := []viewTwin{{}}
		for range 8 {
			// The engine works on, and saves, while the view is read.
			var working sync.WaitGroup
			var next viewTwin
			working.Go(func() {
				d.churn(150 << (3 * seed))
				next = d.save()
				d.churn(150)
			})
			requireVertices(t, d.View, saves[0])
			working.Wait()
			requireVertices(t, d.View, saves[0])
			requireClusters(t, d.View, saves[0])

			for saves = append(saves, next); len(saves) > 1 && d.random.IntN(3) > 0; saves = saves[1:] {
				d.Confirm()
			}
		}
	}
}

func TestViewOfALoadedGraphShowsWhatWasSaved(t *testing.T) {
	d := newViewDriver(1)
	d.churn(2000)
	saved := d.save()
	settings := engine.DefaultSettings()
	settings.MaxClusterSize = 3
	d.open(settings, d.twin.read)
	for range 2 {
		requireVertices(t, d.View, saved)
		requireClusters(t, d.View, saved)
		saved = d.save()
		d.Confirm()
	}
}

// The twin is the same commit, loaded into an engine that has done nothing since.
func TestLeadingTermsAreThoseOfTheCommit(t *testing.T) {
	d, settings := newViewDriver(1), engine.DefaultSettings()
	settings.Content, settings.Fusion.Neighbors = true, 3
	d.open(settings, nil)
	// Words come and go with their texts, so their numbers are reused too.
	talk := func() {
		for range 60 {
			d.churn(2)
			v := d.random.IntN(viewNames)
			text := fmt.Sprintf("the topic%d word%d word%d rare%d", v/20, v/5, d.random.IntN(30), d.time)
			d.Apply([]event.Event{{Src: fmt.Append(nil, "v", v), Key: 1 + d.random.Uint64N(100), Text: []byte(text), Time: d.time}})
		}
	}
	terms := func(v *View) map[uint64][]string {
		page, err := v.Clusters(t.Context(), ClusterSize{}, 1000)
		require.NoError(t, err)
		found := map[uint64][]string{}
		for _, c := range page.Clusters {
			detail, err := v.Cluster(t.Context(), c.ID)
			require.NoError(t, err)
			found[c.ID] = detail.Terms
		}
		require.NotEmpty(t, slices.Concat(slices.Collect(maps.Values(found))...))
		return found
	}
	talk()
	d.save()
	for range 8 {
		twin := newViewDriver(1)
		twin.open(settings, d.twin.read)
		d.Confirm()
		talk()
		d.save()
		talk()
		require.Equal(t, terms(twin.View), terms(d.View))
	}
}

func TestMapOfALargeGraphIsAFairEstimate(t *testing.T) {
	const size, clusters = 1500, 8
	d := newViewDriver(1)
	for v := range size * clusters {
		d.send(event.Add, fmt.Sprint("hub", v/size), fmt.Sprint(v), 10)
		d.send(event.Add, fmt.Sprint(v), fmt.Sprint((v+size)%(size*clusters)), 0.1)
	}
	d.commit()
	m, err := d.View.Map(t.Context(), clusters)
	require.NoError(t, err)
	require.True(t, m.Estimated)
	require.Len(t, m.Links, clusters)
	for _, link := range m.Links {
		require.InEpsilon(t, size*0.1, link.Weight, 0.05)
	}
}

func TestMapKeepsALabelUntilAnotherMemberIsFarAhead(t *testing.T) {
	d := newViewDriver(1)
	d.clique("a", "b")
	d.clique("x", "y", "z")
	label := func() string {
		d.commit()
		m, err := d.View.Map(t.Context(), 100)
		require.NoError(t, err)
		return m.Clusters[slices.IndexFunc(m.Clusters, func(c MapCluster) bool { return c.ID == d.twin.members["x0"] })].Label
	}
	d.send(event.Add, "x1", "fan", 1)
	require.Equal(t, "x1", label())
	for fan := range 20 {
		d.send(event.Add, "x2", fmt.Sprint("fan", fan), 0.01)
		if fan == 5 {
			require.Equal(t, "x1", label())
		}
	}
	require.Equal(t, "x2", label())
	d.send(event.Erase, "x2", "", 0)
	require.Equal(t, "x1", label())
}

func TestCelebrityCountsInFullThoughItsLinksAreThinned(t *testing.T) {
	const fans = memberLinks * 5 / 4
	d := newViewDriver(1)
	for fan := range fans {
		d.send(event.Add, "star", fmt.Sprint(fan), 1)
	}
	d.commit()
	star, err := d.View.Vertex(t.Context(), "star", 1)
	require.NoError(t, err)
	require.Equal(t, fans, star.Neighbours)
	own, err := d.View.Cluster(t.Context(), star.Cluster)
	require.NoError(t, err)
	require.True(t, own.Estimated)
	require.Equal(t, "star", own.Leaders[0].Vertex)
	require.InEpsilon(t, own.Size-1, own.Leaders[0].Weight, 0.02)
}

func TestMergedClusterPointsToItsLastSuccessor(t *testing.T) {
	d := newViewDriver(1)
	for _, prefix := range []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o"} {
		d.clique(prefix)
	}
	d.commit()
	before := maps.Clone(d.twin.members)
	d.clique("a", "b")
	d.commit()
	d.clique("c", "d", "e")
	d.commit()
	d.clique("a", "b", "c", "d", "e")
	for _, prefix := range []string{"p", "q", "r", "s", "t", "u"} {
		d.clique(prefix+"1", prefix+"2", prefix+"3", prefix+"4")
	}
	d.commit()

	heir := d.twin.members["a0"]
	require.Equal(t, heir, d.twin.members["e0"])
	for _, vertex := range []string{"a0", "b0", "c0", "d0", "e0"} {
		if id := before[vertex]; id != heir {
			_, err := d.View.Cluster(t.Context(), id)
			require.Equal(t, &MissingError{AsOf{"g", d.Stats().Seq}, fmt.Sprint("cluster ", id), heir}, err)
		}
	}
	_, err := d.View.Cluster(t.Context(), 1<<40)
	missing, _ := errors.AsType[*MissingError](err)
	require.Zero(t, missing.Successor)
}

func TestRecentChangesComeOnceEachOrReportAGap(t *testing.T) {
	d := newViewDriver(1)
	next := uint64(0)
	for range 20 {
		page, err := d.View.Changes(ChangeQuery{After: &next, Limit: 7})
		require.NoError(t, err)
		d.churn(100)
		d.save()
		require.Equal(t, page.Seq, d.View.Summary().Seq, "not before the commit lands")
		d.Confirm()
		<-page.Stale
		for next < d.Stats().Seq {
			page, err = d.View.Changes(ChangeQuery{After: &next, Limit: 7})
			require.NoError(t, err)
			require.False(t, page.Missed)
			for _, change := range page.Changes {
				var decoded struct{ Seq uint64 }
				require.NoError(t, json.Unmarshal(change.RawMessage, &decoded))
				next++
				require.Equal(t, next, decoded.Seq)
			}
			require.Equal(t, next, page.Next)
		}
	}

	for d.Stats().Seq < next+3*recentChanges {
		d.churn(100)
	}
	d.commit()
	page, err := d.View.Changes(ChangeQuery{After: &next, Limit: 5000})
	require.NoError(t, err)
	require.True(t, page.Missed)
	require.Len(t, page.Changes, recentChanges)
	require.Equal(t, page.Seq-recentChanges+1, page.Changes[0].Seq)

	merges, err := d.View.Changes(ChangeQuery{After: &next, Types: []string{"merge"}, Limit: 5000})
	require.NoError(t, err)
	require.False(t, merges.Missed, "joins and moves must not push merges out")
	require.Less(t, merges.Changes[0].Seq, page.Changes[0].Seq)

	d.graphs = 10_000
	d.churn(300)
	d.commit()
	page, err = d.View.Changes(ChangeQuery{After: new(page.Seq), Limit: 5000})
	require.NoError(t, err)
	require.True(t, page.Missed)
	require.Len(t, page.Changes, fewestChanges)

	d.View.Close()
	<-page.Stale
	_, err = d.View.Changes(ChangeQuery{Limit: 1})
	require.ErrorIs(t, err, ErrClosed)
	_, err = d.View.Vertex(t.Context(), "v1", 1)
	require.ErrorIs(t, err, ErrClosed)
}

func TestRecalledChangesJoinTheViewsOwnOnlyWithoutAGap(t *testing.T) {
	d := newViewDriver(1)
	d.churn(300)
	saved := d.save()
	loadedAt, history := int(saved.seq), d.history

	for _, c := range []struct {
		name     string
		recalled []event.Change
		oldest   int
	}{
		{"all", history, 1},
		{"the last", history[20:], 21},
		{"one lost", slices.Concat(history[:9], history[10:]), 11},
		{"cut short", history[:loadedAt-1], loadedAt + 1},
	} {
		loaded := newViewDriver(2)
		loaded.open(engine.DefaultSettings(), d.twin.read)
		loaded.time = d.time
		loaded.churn(100)
		loaded.commit()
		loaded.View.Recall(append(slices.Clone(c.recalled), event.Change{Seq: saved.seq + 1}), nil)

		page, err := loaded.View.Changes(ChangeQuery{After: new(uint64(0)), Limit: recentChanges})
		require.NoError(t, err)
		require.Equal(t, c.oldest > 1, page.Missed, c.name)
		require.Len(t, page.Changes, int(page.Seq)-c.oldest+1, c.name)
		for i, change := range page.Changes {
			require.EqualValues(t, c.oldest+i, change.Seq, c.name)
		}
	}
}
