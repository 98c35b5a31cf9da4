package topics

import (
	"bytes"
	"encoding/json"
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
}

// Member is a value of the members topic. A vertex that leaves gets a tombstone.
type Member struct {
	Graph   string `json:"graph"`
	Vertex  string `json:"vertex"`
	Cluster uint64 `json:"cluster"`
	// Seq is the graph's last change in the commit that wrote the record.
	Seq uint64 `json:"seq"`
}

// AppendKey appends the record's key, GRAPH/VERTEX.
func (m *Member) AppendKey(dst []byte) []byte {
	return append(append(append(dst, m.Graph...), '/'), m.Vertex...)
}

// SplitMemberKey undoes [Member.AppendKey]. A graph's name has no slash.
func SplitMemberKey(key []byte) (graph, vertex string) {
	before, after, _ := bytes.Cut(key, []byte{'/'})
	return string(before), string(after)
}

// AppendJSON appends the record's value.
func (m *Member) AppendJSON(dst []byte) []byte {
	dst = appendString(append(dst, `{"graph":`...), m.Graph)
	dst = appendString(append(dst, `,"vertex":`...), m.Vertex)
	dst = strconv.AppendUint(append(dst, `,"cluster":`...), m.Cluster, 10)
	dst = strconv.AppendUint(append(dst, `,"seq":`...), m.Seq, 10)
	return append(dst, '}')
}

func appendString(dst []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // a string always marshals
			return append(dst, quoted...)
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}

// The headers of a record in the rejected topic, which come before its own.
const (
	// HeaderReason is a short label, the same as in the metrics.
	HeaderReason = "reason"
	// HeaderError says in a sentence what was wrong.
	HeaderError     = "error"
	HeaderTopic     = "topic"
	HeaderPartition = "partition"
	HeaderOffset    = "offset"
	// HeaderTruncated gives the size of a record that had to be cut to fit.
	HeaderTruncated = "truncated"
)
