// Package rings finds coordinated groups in a stream of links and actions.
//
// Its state is a log of events and the rings found so far. Each event passes a test of
// constant cost that may make a pair of accounts a suspect. Suspects are then examined
// against a null model, within a budget of work that the events themselves pay for.
package rings

import (
	"cmp"
	"math"
	"slices"
	"time"

	"shoal/internal/event"
	"shoal/internal/flat"
)

// Options say what a ring is.
type Options struct {
	// Interval is how close in time two actions on an object must be to count as made together.
	Interval time.Duration
	// Window is how long events are remembered. Zero leaves that to the memory.
	Window time.Duration
	// Objects is how many objects two accounts must act on together, and Accounts the size of the smallest ring.
	Objects, Accounts int
}

// Host numbers the accounts. A number stands for as long as [Detector.Holds] it.
type Host interface {
	Graph() string
	Name(vertex uint32) string
	// Release says that the detector no longer holds a vertex.
	Release(vertex uint32)
}

// None stands for an absent vertex, account or object.
const None = flat.Absent

// Times are in Unix microseconds.
const (
	second = int64(1e6)
	minute = 60 * second
	hour   = 60 * minute
)

// Detector follows one graph. It is for one goroutine at a time.
type Detector struct {
	options          Options
	interval, window int64
	// tick is the detector's resolution in time: a minute, or less under a window of less than an hour.
	tick int64
	host Host

	log      log
	accounts accounts
	objects  objects
	// pairs has, for each pair of accounts, the low bits of the position of one link between them.
	pairs    flat.Table
	timeline timeline
	meetings meetings

	// waiting lists the entries that are ahead of the watermark, and earliest is their least time.
	waiting  []position
	earliest int64
	// watermark is the time up to which the input is complete.
	watermark int64
	// clock is the time of the entries that are being judged, and otherwise the watermark.
	clock int64
	// latest is the greatest time of any entry.
	latest int64

	erasures []erasure
	// expired is the time before which entries have last been cleared.
	expired int64

	queue
	registry
	tally flat.Accumulator // by account
}

// New returns a detector that has seen nothing.
func New(options Options, host Host) *Detector {
	tick := minute
	if options.Window > 0 {
		tick = min(tick, max(options.Window.Microseconds()/60, 2))
	}
	return &Detector{
		tick: tick, timeline: timeline{tick: tick},
		options: options, interval: options.Interval.Microseconds(), window: options.Window.Microseconds(), host: host,
		log: newLog(), objects: newObjects(), queue: newQueue(), registry: newRegistry(),
		earliest: math.MaxInt64, watermark: event.NoTime, clock: event.NoTime, latest: event.NoTime, expired: event.NoTime,
	}
}

// Admit returns the number of an action's object, for the call of Add that must follow.
// It refuses an object that is viral at the moment: see maxBurst.
func (d *Detector) Admit(object []byte, time int64) (number uint32, ok bool) {
	number = d.objects.intern(object)
	return number, d.objects.list[number].admit(time, d.interval)
}

// Add notes that src linked to dst, or acted on an object, or both. The event counts
// once [Detector.Advance] or [Detector.Pause] has reached it, so any order will do.
func (d *Detector) Add(time int64, src, dst, object uint32) {
	e := entry{time: time, ends: [sides]uint32{d.accounts.intern(src), None, object}}
	if dst != None {
		e.ends[target] = d.accounts.intern(dst)
		e.flags = d.classify(&e)
	}
	if e.flags != 0 || object != None {
		d.append(e)
	}
}

// classify returns the flags of a link, which has none if it tells nothing new.
func (d *Detector) classify(e *entry) flags {
	low, known := d.pairs.Get(e.pair())
	if !known {
		return newLink | indexed
	}
	at := d.log.widen(low)
	if e.time < d.latest {
		if first := d.log.at(at); first.is(newLink) && e.time < first.time {
			return newLink | indexed
		}
	}
	// A pair that keeps in touch must not look new when its first link is forgotten.
	if at-d.log.first < d.log.end-at {
		return indexed
	}
	return 0
}

func (d *Detector) append(e entry) {
	e.flags |= waiting
	at := d.log.append(e)
	d.accounts.list[e.ends[source]].entries++
	if e.ends[target] != None {
		d.accounts.list[e.ends[target]].entries++
	}
	if e.ends[object] != None {
		d.objects.list[e.ends[object]].entries++
	}
	if e.is(indexed) {
		d.index(&e, at)
	}
	d.waiting, d.earliest, d.latest = append(d.waiting, at), min(d.earliest, e.time), max(d.latest, e.time)
}

// index makes an entry the one that stands for its pair.
func (d *Detector) index(e *entry, at position) {
	low, replaced := d.pairs.Put(e.pair(), at.narrow())
	if !replaced {
		return
	}
	// Loading comes to the same flags, so the older entry's page need not be saved again.
	older := d.log.at(d.log.widen(low))
	d.count(older, -1)
	older.flags &^= e.flags & (indexed | newLink)
	d.count(older, 1)
}

// count adds an entry to the totals of the null models, or takes it out of them.
func (d *Detector) count(e *entry, delta int32) {
	if e.is(waiting) {
		return
	}
	var change counts
	if e.is(newLink) {
		change.links = int(delta)
		d.accounts.list[e.ends[source]].links += delta
		d.accounts.list[e.ends[target]].links += delta
	}
	if e.ends[object] != None {
		change.actions = int(delta)
		d.accounts.list[e.ends[source]].actions += delta
	}
	d.timeline.add(e.time, change)
}

// Advance judges the events up to a time before which no more are expected. Any that do come count all the same.
func (d *Detector) Advance(watermark int64) {
	d.watermark = watermark
	d.release(watermark, d.inspect)
	if watermark != math.MaxInt64 {
		d.clock = watermark
	}
	d.review()
	d.expire()
}

// Due reports whether Advance has work to do.
func (d *Detector) Due(watermark int64) bool {
	return len(d.waiting) > 0 && d.earliest <= watermark || d.expiryDue(watermark)
}

// Pause judges all events, and reports what would otherwise wait for time to move on.
func (d *Detector) Pause() {
	d.release(math.MaxInt64, d.inspect)
	d.credit = maxCredit
	d.examineSuspects()
	d.reviewRings(true)
}

// Pending reports whether Pause has work to do.
func (d *Detector) Pending() bool {
	return len(d.waiting) > 0 || len(d.suspects) > 0 || len(d.active) > 0
}

// release takes the waiting entries up to a time into the chains, in order of time.
func (d *Detector) release(until int64, inspect func(position, *entry)) {
	d.finishErasures()
	if len(d.waiting) == 0 || d.earliest > until {
		return
	}
	for _, due := range d.takeWaiting(until) {
		e := d.log.at(due.at)
		e.flags &^= waiting
		d.link(due.at, e)
		d.count(e, 1)
		inspect(due.at, e)
	}
}

type timed struct {
	time int64
	at   position
}

func (d *Detector) takeWaiting(until int64) (due []timed) {
	var later []position
	due, d.earliest = make([]timed, 0, len(d.waiting)), math.MaxInt64
	for _, at := range d.waiting {
		switch e := d.log.live(at); {
		case e == nil:
		case e.time <= until:
			due = append(due, timed{e.time, at})
		default:
			later, d.earliest = append(later, at), min(d.earliest, e.time)
		}
	}
	d.waiting = later
	slices.SortFunc(due, func(a, b timed) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.at, b.at)) })
	return due
}

// link puts an entry into the chains of its accounts and its object.
func (d *Detector) link(at position, e *entry) {
	for side, end := range e.ends[:object] {
		if end != None {
			a := &d.accounts.list[end]
			d.log.insert(&a.chains[side], side, at)
			a.since = min(a.since, e.time)
		}
	}
	if e.ends[object] != None {
		d.log.insert(&d.objects.list[e.ends[object]].chain, object, at)
	}
}

// inspect puts a released entry to the cheap tests.
func (d *Detector) inspect(at position, e *entry) {
	d.clock = max(d.clock, e.time)
	d.credit = min(d.credit+creditPerEvent, maxCredit)
	if e.is(newLink) {
		d.inspectLink(e)
	}
	if e.ends[object] != None {
		d.meet(at, e, d.inspectMeeting)
	}
	d.review()
}

// horizon returns the time before which entries no longer count.
func (d *Detector) horizon() int64 {
	if d.window == 0 || d.clock == event.NoTime {
		return math.MinInt64
	}
	return d.clock - d.window
}
