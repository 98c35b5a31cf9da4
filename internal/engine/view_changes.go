package engine

import (
	"slices"
	"sort"
	"strings"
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

// changeTail keeps the last changes of a journal in two halves. When the newer
// is full the older is dropped and its memory reused.
type changeTail struct {
	older, newer changeBatch
	dropped      uint64 // the last seq that is no longer held
}

type changeBatch struct {
	changes []Change
	members []string
}

func (t *changeTail) add(c *Change) {
	if len(t.newer.changes) >= recentChanges || len(t.newer.members) >= recentMembers {
		if n := len(t.older.changes); n > 0 {
			t.dropped = t.older.changes[n-1].Seq
		}
		t.older, t.newer = t.newer, changeBatch{t.older.changes[:0], t.older.members[:0]}
	}
	b := &t.newer
	b.changes, b.members = append(b.changes, *c), append(b.members, c.Members...)
	b.changes[len(b.changes)-1].Members = b.members[len(b.members)-len(c.Members):]
}

// changeList holds committed changes. Readers share it without a lock, so
// what is in it never changes.
type changeList struct {
	changes []Change
	members int
	dropped uint64
}

// with returns the list extended by a journal's tail, and cut to keep changes.
func (l changeList) with(t changeTail, keep int) changeList {
	fresh := slices.Concat(t.older.changes, t.newer.changes)
	if excess := len(fresh) - keep; excess > 0 {
		t.dropped, fresh = fresh[excess-1].Seq, fresh[excess:]
	}
	if t.dropped != 0 {
		l = changeList{dropped: t.dropped}
	}
	for i := range fresh {
		// Copies, or they would pin the whole tail's list and a page of names each.
		fresh[i].Members = slices.Clone(fresh[i].Members)
		for j, name := range fresh[i].Members {
			fresh[i].Members[j] = strings.Clone(name)
		}
		l.members += len(fresh[i].Members)
	}
	l.changes = append(l.changes, fresh...)
	for len(l.changes) > keep || l.members > recentMembers {
		l.dropped, l.members, l.changes = l.changes[0].Seq, l.members-len(l.changes[0].Members), l.changes[1:]
	}
	return l
}

// ShareMemoryWith says how many graphs are held together with this one. Where
// there are thousands, each remembers fewer changes from its next Save on.
func (s *Shared) ShareMemoryWith(graphs int) {
	s.keep = min(max(sharedChanges/max(graphs, 1), fewestChanges), recentChanges)
}

// Changes returns recent committed changes. It never waits for the engine.
func (v *View) Changes(q ChangeQuery) (ChangePage, error) {
	now := v.published.Load()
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
	var matches []*Change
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
	for _, shared := range matches {
		c := *shared // AppendJSON caches in it
		page.Changes = append(page.Changes, RecentChange{c.Seq, c.AppendJSON(nil, page.Graph)})
	}
	return page, nil
}

func isMajor(kind Kind) bool { return kind == Merge || kind == Split }

func isMinor(kind string) bool { return kind != Merge.String() && kind != Split.String() }

func (q ChangeQuery) wants(c *Change) bool {
	affected := len(c.Members)
	if c.Kind == Merge {
		affected = c.FromSize
	}
	return affected >= q.MinSize && (len(q.Types) == 0 || slices.Contains(q.Types, c.Kind.String()))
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
	if _, alive := v.seats.byID[id]; !alive {
		return 0
	}
	return id
}
