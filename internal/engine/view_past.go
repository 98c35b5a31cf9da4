package engine

import (
	"context"
	"slices"
)

// Past gathers what a graph did before it was loaded, which its state does not hold.
type Past struct {
	until       uint64 // the seq at which the graph was loaded
	first, last uint64 // of the changes gathered, which have no gap
	all, major  changeTail
	mergers     []merger
}

// Past returns an empty Past for [View.Recall], or nil if the view has seen every change.
func (v *View) Past() *Past {
	if v.loadedAt == 0 {
		return nil
	}
	return &Past{until: v.loadedAt}
}

// AddChange takes the next of the graph's changes.
func (p *Past) AddChange(c *Change) {
	if c.Seq > p.until {
		return
	}
	if p.first == 0 || c.Seq != p.last+1 {
		p.first, p.all, p.major = c.Seq, changeTail{}, changeTail{}
	}
	p.last = c.Seq
	p.all.add(c)
	if isMajor(c.Kind) {
		p.major.add(c)
	}
}

// AddMerge takes the next of the graph's merges, which may reach further back.
func (p *Past) AddMerge(c *Change) {
	if c.Seq <= p.until {
		p.mergers = append(p.mergers, merger{c.From, c.Into})
	}
}

// Recall puts the past before the changes and merges that the view has seen itself.
func (v *View) Recall(p *Past) {
	_ = v.turn.take(context.Background())
	defer v.turn.give()
	v.keepMergers(slices.Concat(p.mergers, v.mergers))
	now := v.published.Load()
	extend := func(seen changeList, earlier changeTail) changeList {
		if p.last != p.until || seen.dropped != p.until {
			return seen // there would be a gap between the two
		}
		recalled := changeList{dropped: p.first - 1}.with(earlier, recentChanges)
		return recalled.with(changeTail{newer: changeBatch{changes: seen.changes}}, recentChanges)
	}
	v.publish(&published{summary: now.summary, all: extend(now.all, p.all), major: extend(now.major, p.major), closed: now.closed})
}
