package view

import (
	"slices"

	"shoal/internal/event"
)

// LoadedAt returns the seq at which the view began. It knows no earlier change until Recall.
func (v *View) LoadedAt() uint64 { return v.loadedAt }

// Recall puts what a graph did before it was loaded, which its state does not hold,
// before what the view has seen itself. Both lists are in order; merges may reach further back.
func (v *View) Recall(changes, merges []event.Change) {
	seen := func(c event.Change) bool { return c.Seq > v.loadedAt }
	changes, merges = slices.DeleteFunc(changes, seen), slices.DeleteFunc(merges, seen)
	// Only the run that leads up to the view's own changes without a gap is of use.
	first, before := len(changes), v.loadedAt
	for first > 0 && changes[first-1].Seq == before {
		first, before = first-1, before-1
	}
	extend := func(own changeList, earlier []event.Change) changeList {
		if own.dropped != v.loadedAt {
			return own
		}
		return changeList{dropped: before}.with(slices.Concat(earlier, own.changes), recentChanges)
	}

	v.mu.Lock()
	defer v.mu.Unlock()
	v.keepMergers(slices.Concat(mergersIn(merges), v.mergers))
	now := v.latest.Load()
	v.publish(&latest{summary: now.summary, all: extend(now.all, changes[first:]), major: extend(now.major, majorIn(changes[first:])), closed: now.closed})
}
