package view

import (
	"slices"
	"sort"
	"strings"

	"shoal/internal/event"
)

const (
	// A graph remembers this many changes, and as many merges and splits
	// again, as joins and moves would soon push those out.
	recentChanges = 1000
	// Many graphs divide sharedChanges among them, down to fewestChanges each.
	sharedChanges = 20_000
	fewestChanges = 16
	// recentMembers bounds the names in either list.
	recentMembers = 50_000
	// RecentMergers is how many merged IDs still point to a successor.
	RecentMergers = 50_000
)

type merger struct{ from, into uint64 }

func mergersIn(changes []event.Change) (mergers []merger) {
	for i := range changes {
		if c := &changes[i]; c.Type == event.Merge {
			mergers = append(mergers, merger{c.From, c.Into})
		}
	}
	return mergers
}

func majorIn(changes []event.Change) (major []event.Change) {
	for i := range changes {
		if !isMinor(changes[i].Type) {
			major = append(major, changes[i])
		}
	}
	return major
}

// changeList holds committed changes. Readers share it without a lock, so
// what is in it never changes.
type changeList struct {
	changes []event.Change
	members int
	dropped uint64 // the last seq that is no longer held
}

// with returns the list extended by later changes, and cut to the last keep.
func (l changeList) with(fresh []event.Change, keep int) changeList {
	first, members := len(fresh), 0
	for ; first > 0 && len(fresh)-first < keep && members < recentMembers; first-- {
		members += len(fresh[first-1].Members)
	}
	if first > 0 {
		l = changeList{dropped: fresh[first-1].Seq}
	}
	for _, c := range fresh[first:] {
		// Copies, or they would pin the whole commit's list and a page of names each.
		c.Members = slices.Clone(c.Members)
		for i, name := range c.Members {
			c.Members[i] = strings.Clone(name)
		}
		l.changes, l.members = append(l.changes, c), l.members+len(c.Members)
	}
	for len(l.changes) > keep || l.members > recentMembers {
		l.dropped, l.members, l.changes = l.changes[0].Seq, l.members-len(l.changes[0].Members), l.changes[1:]
	}
	return l
}

// Changes returns recent committed changes. It never waits.
func (v *View) Changes(q ChangeQuery) (ChangePage, error) {
	now := v.latest.Load()
	if now.closed {
		return ChangePage{}, ErrClosed
	}
	list := now.all
	if len(q.Types) > 0 && !slices.ContainsFunc(q.Types, isMinor) {
		list = now.major
	}
	page := ChangePage{AsOf: now.asOf(), Changes: []RecentChange{}, Next: now.summary.Seq, Stale: now.stale}
	start := 0
	if q.After != nil {
		// A seq from the future belongs to a deployment that has been reset.
		page.Missed = *q.After < list.dropped || *q.After > page.Seq
		start = sort.Search(len(list.changes), func(i int) bool { return list.changes[i].Seq > *q.After })
	}
	var matches []*event.Change
	for i := start; i < len(list.changes); i++ {
		if c := &list.changes[i]; q.wants(c) {
			matches = append(matches, c)
		}
	}
	if excess := len(matches) - q.Limit; excess > 0 && q.After == nil {
		matches = matches[excess:]
	} else if excess > 0 {
		matches, page.Next = matches[:q.Limit], matches[q.Limit-1].Seq
	}
	for _, c := range matches {
		page.Changes = append(page.Changes, RecentChange{c.Seq, c.AppendJSON(nil)})
	}
	return page, nil
}

func isMinor(kind string) bool { return kind != event.Merge && kind != event.Split }

func (q ChangeQuery) wants(c *event.Change) bool {
	return c.Affected() >= q.MinSize && (len(q.Types) == 0 || slices.Contains(q.Types, c.Type))
}

func (v *View) keepMergers(mergers []merger) {
	v.mergers = mergers[max(0, len(mergers)-RecentMergers):]
}

// successorOf returns the cluster that a merged one's members went on to, or 0.
func (v *View) successorOf(id uint64) uint64 {
	for _, m := range v.mergers {
		if m.from == id {
			id = m.into
		}
	}
	if _, alive := v.members.byID[id]; !alive {
		return 0
	}
	return id
}
