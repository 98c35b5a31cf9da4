// Package history keeps a graph's recent changes and lifecycle events, and answers questions about them.
package history

import (
	"time"

	"shoal/cluster"
	"shoal/internal/event"
)

// Past is a history as of one commit. Any goroutine may read it. The zero value is empty.
type Past struct{}

// Since returns the time of the oldest change that is held, or zero.
func (p Past) Since() time.Time { return time.Time{} }

// Lifecycle returns a page of lifecycle events.
func (p Past) Lifecycle(Query) Page[event.Lifecycle] { return Page[event.Lifecycle]{} }

// Merges returns a page of merges.
func (p Past) Merges(Query) Page[event.Change] { return Page[event.Change]{} }

// Moved returns up to limit of the accounts that a change moved, after skipping some.
func (p Past) Moved(seq uint64, skip, limit int) (names []string, more bool) { return nil, false }

// Account returns a page of an account's steps. v is its number now, or flat.Absent.
func (p Past) Account(name string, v cluster.Vertex, q Query) Page[Step] { return Page[Step]{} }

// Cluster tells a cluster's story. sizeOf gives the size of a cluster now, 0 if it has ended.
func (p Past) Cluster(id uint64, sizeOf func(id uint64) int) (_ Story, found bool) {
	return Story{}, false
}

// Trends returns when clusters were born, and how they have grown after a time.
func (p Past) Trends(after time.Time) map[uint64]Trend { return nil }
