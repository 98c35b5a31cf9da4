package worker

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/engine"
	"shoal/internal/generate"
	"shoal/state"
)

// Each directory under testdata holds what one release stored: a data
// directory, the internal topics' records, and what they stand for. Add one when
// a format changes, and never change one that was released.
var newFixture = flag.String("new-fixture", "", "write testdata/`NAME` with today's formats")

type fixture struct {
	Records []fixtureRecord
	Graphs  map[string]fixtureGraph
}

type fixtureRecord struct {
	Topic      string
	Partition  int32
	Key, Value []byte
}

type fixtureGraph struct {
	Seq       uint64
	Threshold float64
	Texts     int
	Members   map[string]uint64
	Edges     []string
}

func newFixtureRig(t *testing.T) *rig {
	t.Helper()
	r := newRig(t)
	settings := &r.config.Engine
	settings.Content, settings.Window, settings.MaxEdges = true, 24*time.Hour, 400
	return r
}

func (r *rig) graphsIn(dir string) map[string]fixtureGraph {
	graphs := map[string]fixtureGraph{}
	require.NoError(r.t, state.Inspect(dir, func(graph string, read func(string) ([]byte, bool)) error {
		e, _, err := engine.Open(graph, r.config.Engine, read)
		if err != nil {
			return err
		}
		stats := e.Stats()
		g := fixtureGraph{Seq: stats.Seq, Threshold: stats.Threshold, Texts: stats.Texts, Members: maps.Collect(e.Members())}
		for edge := range e.Edges() {
			g.Edges = append(g.Edges, fmt.Sprintf("%s %s %g", edge.Src, edge.Dst, edge.Weight))
		}
		slices.Sort(g.Edges)
		graphs[graph] = g
		return nil
	}))
	return graphs
}

func TestWriteFixture(t *testing.T) {
	if *newFixture == "" {
		t.Skip("only with -new-fixture")
	}
	r, dir := newFixtureRig(t), filepath.Join("testdata", *newFixture)
	require.NoDirExists(t, dir)
	const input = "fixture.edges"
	require.NoError(t, r.broker.CreateTopic(input, 2, nil))
	r.config.Inputs, r.config.DataDir = []string{input}, filepath.Join(dir, "data")

	config := generate.DefaultConfig()
	config.Events, config.Vertices, config.CommunitySize = 900, 60, 15
	config.Names, config.IDs, config.Removals, config.Text, config.Rate = true, true, 0.05, 0.2, 1
	stream, err := generate.New(config)
	require.NoError(t, err)
	var generated []string
	for e := range stream.Events() {
		generated = append(generated, string(stream.Encoder().AppendJSON(nil, e)))
	}
	var small []string
	for _, fields := range []string{
		`"src":"ada","dst":["bo","cy","日本"],"weight":2.5,"id":"m1","text":"#fish and chips"`, `"src":"bo","dst":"cy"`, `"src":"di","dst":"ed"`,
		`"src":"cy","dst":"fay"`, `"op":"erase","src":"di"`, `"op":"remove","src":"cy","dst":"fay"`, `"op":"remove","id":"unseen"`,
	} {
		small = append(small, `{"graph":"small","time":"2026-01-01T00:10:00Z",`+fields+`}`)
	}
	r.start()
	for partition, values := range [][]string{generated, small} {
		records := inputRecords(int32(partition), values)
		for _, record := range records {
			record.Topic = input
		}
		require.NoError(t, r.sender.ProduceSync(t.Context(), records...).FirstErr())
		r.drain()
	}
	r.stop()

	f := fixture{Graphs: r.graphsIn(r.config.DataDir)}
	for _, topic := range []string{name.Thresholds(), name.Sampled(), name.State()} {
		for _, record := range r.read(topic) {
			f.Records = append(f.Records, fixtureRecord{topic, record.Partition, record.Key, record.Value})
		}
	}
	file, err := os.Create(filepath.Join(dir, "topics.json.gz"))
	require.NoError(t, err)
	zipped := gzip.NewWriter(file)
	require.NoError(t, json.NewEncoder(zipped).Encode(f))
	require.NoError(t, zipped.Close())
	require.NoError(t, file.Close())
}

func readFixture(t *testing.T, dir string) (f fixture) {
	t.Helper()
	file, err := os.Open(filepath.Join(dir, "topics.json.gz"))
	require.NoError(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	require.NoError(t, json.NewDecoder(unzipped).Decode(&f))
	require.Len(t, f.Graphs, 2)
	return f
}

// startOn starts the worker on a new deployment that holds the fixture's records of some topics.
func (r *rig) startOn(f fixture, restored ...string) {
	founder, err := New(r.t.Context(), r.config)
	require.NoError(r.t, err)
	require.NoError(r.t, founder.Close())
	var records []*kgo.Record
	for _, record := range f.Records {
		if slices.Contains(restored, record.Topic) {
			records = append(records, &kgo.Record{Topic: record.Topic, Partition: record.Partition, Key: record.Key, Value: record.Value})
		}
	}
	require.NoError(r.t, r.sender.ProduceSync(r.t.Context(), records...).FirstErr())
	r.start()
	// Once every owner has applied this, it has applied all before it.
	r.send(0, `{"src":"new","dst":"comer","graph":"later","time":"2026-01-01T00:00:00Z"}`)
	require.Eventually(r.t, func() bool { return r.worker.Ready() == nil }, patience, glance)
	r.drain()
	r.stop()
}

func TestWhatEarlierReleasesStoredStillOpens(t *testing.T) {
	dirs, err := filepath.Glob("testdata/format-*")
	require.NoError(t, err)
	require.NotEmpty(t, dirs)
	for _, dir := range dirs {
		f := readFixture(t, dir)
		t.Run(dir+"/data directory", func(t *testing.T) {
			r := newFixtureRig(t)
			require.NoError(t, os.CopyFS(r.config.DataDir, os.DirFS(filepath.Join(dir, "data"))))
			store, err := state.Open(r.config.DataDir)
			require.NoError(t, err)
			require.NoError(t, store.Damage)
			require.NoError(t, store.Close())
			require.Equal(t, f.Graphs, r.graphsIn(r.config.DataDir))
		})
		t.Run(dir+"/state topic", func(t *testing.T) {
			r := newFixtureRig(t)
			r.startOn(f, name.Thresholds(), name.Sampled(), name.State())
			graphs := r.graphsIn(r.config.DataDir)
			for graph, want := range f.Graphs {
				// A later release may go on to cluster the same edges otherwise.
				require.Equal(t, want.Edges, graphs[graph].Edges)
				require.Equal(t, want.Texts, graphs[graph].Texts)
				require.GreaterOrEqual(t, graphs[graph].Seq, want.Seq)
			}
		})
		t.Run(dir+"/sampled topic", func(t *testing.T) {
			r := newFixtureRig(t)
			r.startOn(f, name.Sampled())
			want := []string{"ada bo 2.5", "ada cy 2.5", "ada 日本 2.5", "bo cy 1"}
			require.Equal(t, want, r.graphsIn(r.config.DataDir)["small"].Edges)
		})
	}
}
