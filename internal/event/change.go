package event

import (
	"strconv"
	"time"
)

// The values of [Change.Type].
const (
	Merge = "merge"
	Join  = "join"
	Move  = "move"
	Split = "split"
	Leave = "leave"
)

// Change is a record of the changes and merges topics. A merge moves all of
// From into Into. Any other change moves Members to Into or, for a leave, out.
type Change struct {
	Type  string `json:"type"`
	Graph string `json:"graph"`
	// Seq counts a graph's changes from 1, with no gap or repeat.
	Seq uint64 `json:"seq"`
	// Time is the stream's time, not the wall clock's.
	Time time.Time `json:"time"`
	From uint64    `json:"from,omitempty"`
	Into uint64    `json:"into,omitempty"`
	// FromSize is the size of From before a merge, and Size that of Into after it.
	FromSize int `json:"from_size,omitempty"`
	Size     int `json:"size,omitempty"`
	// Edges is the number of retained edges that joined two merged clusters.
	Edges     int      `json:"edges,omitempty"`
	Threshold float64  `json:"threshold,omitempty"`
	Members   []string `json:"members,omitempty"`
	// FromMembers names up to MaxNamed of those whom a merge moved, best connected first.
	FromMembers []string `json:"from_members,omitempty"`
	// HeaviestEdges are the heaviest of Edges. A was in From.
	HeaviestEdges []Tie `json:"heaviest_edges,omitempty"`
	// Backlog marks what happened while the graph's first backlog was being read.
	Backlog bool `json:"backlog,omitempty"`
	// Deployment is the record's shoal-deployment header, which a reset or a restore changes. Only readers set it.
	Deployment string `json:"-"`
}

// Affected returns how many vertices the change moves.
func (c *Change) Affected() int { return c.FromSize + len(c.Members) }

// AppendJSON appends the record's value. A backlog makes millions, so it does without reflection.
func (c *Change) AppendJSON(dst []byte) []byte {
	dst = appendHead(dst, c.Type, c.Graph, c.Seq, c.Time)
	if c.Type != Join {
		dst = strconv.AppendUint(append(dst, `,"from":`...), c.From, 10)
	}
	if c.Type != Leave {
		dst = strconv.AppendUint(append(dst, `,"into":`...), c.Into, 10)
	}
	if c.Type != Merge {
		return appendTail(appendNames(append(dst, `,"members":`...), c.Members), nil, c.Backlog)
	}
	dst = strconv.AppendInt(append(dst, `,"from_size":`...), int64(c.FromSize), 10)
	dst = strconv.AppendInt(append(dst, `,"size":`...), int64(c.Size), 10)
	dst = strconv.AppendInt(append(dst, `,"edges":`...), int64(c.Edges), 10)
	dst = strconv.AppendFloat(append(dst, `,"threshold":`...), c.Threshold, 'g', -1, 64)
	if len(c.FromMembers) > 0 {
		dst = appendNames(append(dst, `,"from_members":`...), c.FromMembers)
	}
	return appendTail(dst, c.HeaviestEdges, c.Backlog)
}
