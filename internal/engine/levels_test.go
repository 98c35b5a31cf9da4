package engine

import (
	"maps"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"shoal/cluster"
	"shoal/internal/event"
)

// pathReader is a driver that also folds the members' IDs at every level.
type pathReader struct {
	*driver
	paths map[string]Path
}

func newPathReader(t *testing.T, levels int, adjust func(*Settings)) *pathReader {
	return &pathReader{newDriver(t, func(s *Settings) {
		s.Levels.Count = levels
		if adjust != nil {
			adjust(s)
		}
	}), map[string]Path{}}
}

func foldPaths(paths map[string]Path, c *Commit) map[string]Path {
	for m := range c.Members {
		paths[m.Vertex] = Path{cluster.ID(m.Cluster), cluster.ID(m.Subcluster), cluster.ID(m.Subsubcluster)}
		if m.Cluster == 0 {
			delete(paths, m.Vertex)
		}
	}
	return paths
}

// commit demands that the records give the engine's paths, and that those nest.
func (r *pathReader) commit() {
	foldPaths(r.paths, r.Save(r))
	want, above := map[string]Path{}, map[[2]cluster.ID]cluster.ID{}
	tables := r.Tables()
	for row := range tables.Members(false) {
		want[row.Vertex] = row.Path
		for depth := 1; depth < tables.Levels; depth++ {
			key := [2]cluster.ID{cluster.ID(depth), row.Path[depth]}
			if parent, known := above[key]; row.Path[depth] == 0 || known && parent != row.Path[depth-1] {
				r.t.Fatalf("%s has the path %v, which does not nest", row.Vertex, row.Path)
			}
			above[key] = row.Path[depth-1]
		}
	}
	require.True(r.t, maps.Equal(want, r.paths), "member records")
}

// restart demands that Open reads every block, and gives readers what was committed.
func (r *pathReader) restart() {
	r.commit()
	unread := maps.Clone(r.blocks)
	e, opened, err := Open("g", r.settings, func(key string) ([]byte, bool) {
		value, ok := r.blocks[key]
		delete(unread, key)
		return value, ok
	})
	require.NoError(r.t, err)
	require.Empty(r.t, unread)
	require.True(r.t, maps.Equal(r.paths, foldPaths(map[string]Path{}, opened)), "paths after loading")
	r.Engine, e.emit = e, r.fold
}

func (r *pathReader) level(depth int) map[string]uint64 {
	ids := map[string]uint64{}
	for vertex, path := range r.paths {
		ids[vertex] = uint64(path[depth])
	}
	return ids
}

// nestedEdges draws edges among 12 groups of 4 parts of 20.
func nestedEdges(seed uint64, count int) (records []record, wholes, parts *groups) {
	wholes, parts = newGroups(seed, 12, 80, 0.1), newGroups(seed+1, 48, 20, 0)
	for range count / 3 {
		records = append(append(records, wholes.edges(1)...), parts.edges(2)...)
	}
	for i := range records {
		records[i].time = int64(i + 1)
	}
	return records, wholes, parts
}

func TestTwoPlantedLevelsAreFoundAndKeptAcrossARestart(t *testing.T) {
	r := newPathReader(t, 2, nil)
	records, wholes, parts := nestedEdges(1, 12_000)
	r.send(records[:10_000]...)
	r.Finish()
	r.restart()
	before := maps.Clone(r.paths)
	r.send(records[10_000:]...)
	r.Finish()
	r.commit()
	assert.Greater(t, wholes.fScore(r.level(0)), 0.95)
	assert.Greater(t, parts.fScore(r.level(1)), 0.95)
	maps.DeleteFunc(before, func(vertex string, path Path) bool { return r.paths[vertex] == path })
	assert.Less(t, len(before), 20, "vertices with another ID")
}

func TestLevelsNestWhateverHappensToTheGraph(t *testing.T) {
	for name, adjust := range map[string]func(*Settings){
		"window":  func(s *Settings) { s.Window = 1500_000 },
		"sampled": func(s *Settings) { s.MaxEdges = 1000 },
		"patent":  func(s *Settings) { s.Patent, s.MaxClusterSize = true, 100 },
		"capped":  func(s *Settings) { s.MaxClusterSize = 50 },
	} {
		t.Run(name, func(t *testing.T) {
			r := newPathReader(t, 3, adjust)
			records, _, _ := nestedEdges(2, 3600)
			for round := range 12 {
				r.send(records[round*300:][:300]...)
				r.send(record{op: event.Erase, time: int64(round+1) * 300, src: strconv.Itoa(round)})
				r.commit()
				if round%4 == 3 {
					r.settings.MaxClusterSize -= r.settings.MaxClusterSize / 4
					r.restart()
				}
			}
			r.Drop()
			r.restart()
			assert.Empty(t, r.paths)
		})
	}
}

func TestLevelsCanBeAddedAndTakenAway(t *testing.T) {
	r := newPathReader(t, 1, nil)
	records, _, parts := nestedEdges(3, 9000)
	r.send(records...)
	r.Finish()
	used := map[uint64]bool{}
	for _, count := range []int{2, 3, 2, 1, 2} {
		fresh := r.settings.Levels.Count == 1
		r.settings.Levels.Count = count
		r.restart()
		r.Finish()
		r.commit()
		require.Equal(t, count == 3, r.paths["0"][2] != 0)
		require.Equal(t, count > 1, parts.fScore(r.level(1)) > 0.9)
		for _, id := range r.level(1) {
			require.False(t, fresh && used[id], "ID %d is used again", id)
		}
		for _, id := range r.level(1) {
			used[id] = true
		}
	}
}
