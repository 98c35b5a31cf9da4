package engine

import (
	"errors"

	"shoal/cluster"
	"shoal/internal/event"
)

// MaxLevels is the most levels of clusters that a graph can have.
const MaxLevels = 3

// LevelSettings configure the layer of levels.
type LevelSettings struct {
	// Count is the number of nested levels, the clusters included. Zero means 1.
	Count int
}

// LevelCommit is what a commit holds of levels.
type LevelCommit struct {
	// Count is the number of levels, or 0 if there are only clusters.
	Count int
	// Placements has each vertex whose ID changed at any level, the clusters' included,
	// in rising order. In the commit that Open returns it has every vertex in a cluster.
	Placements []LevelPlacement
}

// LevelPlacement is a vertex's ID at each level, coarsest first, with 0 for none.
type LevelPlacement struct {
	Vertex cluster.Vertex
	Path   [MaxLevels]cluster.ID
}

// levelMembers is Members for the vertices that are in a cluster, with their IDs at every level.
func (c *Commit) levelMembers(yield func(event.Member) bool) {
	for _, p := range c.Levels.Placements {
		member := event.Member{
			Graph: c.Graph, Cluster: uint64(p.Path[0]), Subcluster: uint64(p.Path[1]), Subsubcluster: uint64(p.Path[2]), Seq: c.Stats.Seq,
		}
		if member.Cluster == 0 {
			continue
		}
		member.Vertex = c.Names.At(int(p.Vertex))
		if !yield(member) {
			return
		}
	}
}

func defaultLevels() LevelSettings { return LevelSettings{Count: 1} }

func (s LevelSettings) enabled() bool { return s.Count > 1 }

func (s LevelSettings) validate(Settings) error {
	if s.Count < 0 || s.Count > MaxLevels {
		return errors.New("--levels must be 1, 2 or 3")
	}
	return nil
}

func newLevels(*Engine) layer { return baseLayer{} }
