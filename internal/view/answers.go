package view

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// The types in this file are the bodies of the HTTP API. They are described
// for users in internal/api/openapi.json.

var (
	// ErrNotFound means that the committed state has no such vertex or cluster.
	ErrNotFound = errors.New("not found")
	// ErrClosed means that the view's engine was given up, to be loaded anew.
	ErrClosed = errors.New("the graph is changing hands")
)

// AsOf names the committed state that an answer describes: the one after
// change Seq and before the next.
type AsOf struct {
	Graph string `json:"graph"`
	Seq   uint64 `json:"seq"`
}

// MissingError is an ErrNotFound that says as of when, and for a cluster that
// merged recently, which one holds its members.
type MissingError struct {
	AsOf
	What      string
	Successor uint64
}

func (e *MissingError) Error() string {
	if e.Successor != 0 {
		return fmt.Sprintf("%s has merged into %d", e.What, e.Successor)
	}
	return fmt.Sprintf("graph %s has no %s", e.Graph, e.What)
}

func (e *MissingError) Unwrap() error { return ErrNotFound }

// Summary holds a graph's totals.
type Summary struct {
	Name      string    `json:"name"`
	Seq       uint64    `json:"seq"`
	Time      time.Time `json:"time,omitzero"`
	Retained  int       `json:"retained"`
	Vertices  int       `json:"vertices"`
	Clusters  int       `json:"clusters"`
	Threshold float64   `json:"threshold"`
	// Sampled counts the edges that passed the threshold since the graph was loaded.
	Sampled uint64 `json:"sampled"`
}

// ClusterSize is a cluster in a list.
type ClusterSize struct {
	ID   uint64 `json:"id"`
	Size int    `json:"size"`
}

// ClusterPage is part of a graph's clusters, largest first.
type ClusterPage struct {
	AsOf
	Total    int           `json:"total"`
	Clusters []ClusterSize `json:"clusters"`
	More     bool          `json:"-"`
}

// MemberPage is part of a cluster's members, in no meaningful order.
type MemberPage struct {
	AsOf
	ClusterSize
	Members []string `json:"members"`
	// Resume is where the next page starts, or 0 after the last.
	Resume uint32 `json:"-"`
}

// Tie is the weight of the retained edges to a cluster.
type Tie struct {
	Cluster uint64  `json:"cluster"`
	Size    int     `json:"size"`
	Weight  float64 `json:"weight"`
}

// Member is a vertex with the weight of its edges inside its cluster.
type Member struct {
	Vertex string  `json:"vertex"`
	Weight float64 `json:"weight"`
}

// ClusterDetail describes one cluster.
type ClusterDetail struct {
	AsOf
	ClusterSize
	// Cohesion is the share of the members' edge weight that stays inside.
	Cohesion float64  `json:"cohesion"`
	Leaders  []Member `json:"leading_members"`
	Nearest  []Tie    `json:"nearest"`
	Terms    []string `json:"leading_terms,omitempty"`
	// Estimated is set when the cluster had too many edges to read them all.
	Estimated bool `json:"estimated"`
}

// Neighbour is the sum of the retained edges to one vertex, in both directions.
type Neighbour struct {
	Vertex  string  `json:"vertex"`
	Cluster uint64  `json:"cluster"`
	Weight  float64 `json:"weight"`
}

// VertexDetail says where a vertex is, and why.
type VertexDetail struct {
	AsOf
	Vertex      string      `json:"vertex"`
	Cluster     uint64      `json:"cluster"`
	ClusterSize int         `json:"cluster_size"`
	Neighbours  int         `json:"neighbours"`
	Ties        []Tie       `json:"ties"`
	Edges       []Neighbour `json:"edges"`
}

// MapCluster is a cluster with a member to label it by.
type MapCluster struct {
	ClusterSize
	Label string `json:"label"`
}

// MapLink is the weight between two clusters, of which A has the lesser ID.
type MapLink struct {
	A      uint64  `json:"a"`
	B      uint64  `json:"b"`
	Weight float64 `json:"weight"`
}

// Map holds the largest clusters and the heaviest links among them.
type Map struct {
	AsOf
	Total     int          `json:"total"`
	Vertices  int          `json:"vertices"`
	Clusters  []MapCluster `json:"clusters"`
	Links     []MapLink    `json:"links"`
	Estimated bool         `json:"estimated"`
}

// ChangeQuery selects among a graph's recent changes.
type ChangeQuery struct {
	// After gives the first changes past this seq. Nil gives the latest ones.
	After *uint64
	// Types holds values of the JSON "type". Empty means all.
	Types []string
	// MinSize is the least number of vertices that a change affects.
	MinSize int
	Limit   int
}

// RecentChange is a change in the format of the changes topic.
type RecentChange struct {
	Seq uint64 `json:"-"`
	json.RawMessage
}

// ChangePage holds recent changes, oldest first.
type ChangePage struct {
	AsOf
	Changes []RecentChange `json:"changes"`
	// Next is the After that continues from this page.
	Next uint64 `json:"next"`
	// Missed is set when changes past After are no longer held.
	Missed bool `json:"missed"`
	// Stale is closed at the next commit, or when the view closes.
	Stale <-chan struct{} `json:"-"`
}
