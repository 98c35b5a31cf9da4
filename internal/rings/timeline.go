package rings

import (
	"slices"
	"sort"
)

// counts are of new links and of actions.
type counts struct{ links, actions int }

func (c counts) plus(other counts) counts {
	return counts{c.links + other.links, c.actions + other.actions}
}

// timeline counts what the whole graph did in each minute, which is what the null models expect of an account.
type timeline struct {
	minutes []bucket // by time; only those in which something happened
	total   counts
	// summed is how many buckets have the right sum.
	summed int
	last   int // the bucket that was last added to
}

type bucket struct {
	start  int64
	counts counts
	before counts // the sum of the earlier buckets
}

const bucketBytes = 40

// after returns the first bucket that ends after a time.
func (t *timeline) after(time int64) int {
	return sort.Search(len(t.minutes), func(i int) bool { return t.minutes[i].start+minute > time })
}

func (t *timeline) add(time int64, change counts) {
	if change == (counts{}) {
		return
	}
	if t.last >= len(t.minutes) || uint64(time-t.minutes[t.last].start) >= uint64(minute) {
		t.last = t.after(time)
		if t.last == len(t.minutes) || t.minutes[t.last].start > time {
			t.minutes = slices.Insert(t.minutes, t.last, bucket{start: time - (time%minute+minute)%minute})
			t.summed = min(t.summed, t.last)
		}
	}
	b := &t.minutes[t.last]
	b.counts, t.total, t.summed = b.counts.plus(change), t.total.plus(change), min(t.summed, t.last+1)
}

// before returns the sum of the first n buckets.
func (t *timeline) before(n int) counts {
	if n == len(t.minutes) {
		return t.total
	}
	for ; t.summed <= n; t.summed++ {
		t.minutes[t.summed].before = counts{}
		if t.summed > 0 {
			previous := &t.minutes[t.summed-1]
			t.minutes[t.summed].before = previous.before.plus(previous.counts)
		}
	}
	return t.minutes[n].before
}

// A span is the times from one to another, both included.
type span struct{ from, to int64 }

func around(time, reach int64) span { return span{time - reach, time + reach} }

// during returns the counts of the minutes that a span touches.
func (t *timeline) during(s span) counts {
	end := sort.Search(len(t.minutes), func(i int) bool { return t.minutes[i].start > s.to })
	upTo, earlier := t.before(end), t.before(min(t.after(s.from), end))
	return counts{upTo.links - earlier.links, upTo.actions - earlier.actions}
}

// latestShare returns the time since which a share of the new links were made. There must be some.
func (t *timeline) latestShare(share float64) int64 {
	older := int((1 - share) * float64(t.total.links))
	return t.minutes[sort.Search(len(t.minutes)-1, func(i int) bool { return t.before(i+1).links > older })].start
}

// trim drops the empty buckets at the start.
func (t *timeline) trim() {
	for len(t.minutes) > 0 && t.minutes[0].counts == (counts{}) {
		t.minutes, t.summed = t.minutes[1:], 0
	}
}
