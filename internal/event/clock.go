package event

import (
	"math"
	"time"

	"github.com/zeebo/xxh3"
)

// MaxLead is how far ahead of the wall clock an event's time may be.
const MaxLead = 24 * time.Hour

// NoTime is the reading of a Clock that has not seen enough records.
const NoTime = math.MinInt64

// Clock follows the time of a stream of records, some of which come from wrong clocks.
//
// It takes a small step forward at once. It takes a leap only when the records
// that make it outnumber those that do not, and come from many accounts. So a few
// wrong clocks expire nothing, while a true gap such as a weekend is followed.
// It goes back only at its start, if the first records turn out to be the wrong ones.
type Clock struct {
	window, maxStep int64
	// agreed is the latest time that three records in a row have reached. Steps are
	// measured from it, or scattered wrong records could pull now along one by one.
	now, agreed int64
	previous    [2]int64
	seen        int

	onTime, offTime witnesses
	// offSince is the first time in an unbroken run of records that are off.
	offSince int64
}

const (
	// youngRecords is how many records a clock must see before it will not go back.
	youngRecords = 64
	// maxWitnesses bounds the counts, and with them the quorum.
	maxWitnesses = 320
	// silentRecords is how many records from any few accounts show a true gap, if
	// they span a whole window in which no other record comes.
	silentRecords = 16
)

// witnesses counts records and, roughly, their distinct accounts.
type witnesses struct {
	records, accounts int
	known             [2 * maxWitnesses / 64]uint64
}

func (w *witnesses) add(account []byte) {
	w.records = min(w.records+1, maxWitnesses)
	if w.accounts >= maxWitnesses {
		return
	}
	bit := xxh3.Hash(account) % (2 * maxWitnesses)
	if word := &w.known[bit/64]; *word&(1<<(bit%64)) == 0 {
		*word |= 1 << (bit % 64)
		w.accounts++
	}
}

// quorum is how many it takes to overrule n: a fifth, but at least four or else a majority.
func quorum(n int) int { return max(n/5, min(4, n/2+1)) }

// NewClock returns a clock for a graph with the given window, or with none.
func NewClock(window time.Duration) Clock {
	if window == 0 {
		window = time.Hour
	}
	micros := window.Microseconds()
	return Clock{window: micros, maxStep: micros / 16, now: NoTime, agreed: NoTime, previous: [2]int64{NoTime, NoTime}, offSince: NoTime}
}

// Observe takes one record's time, in Unix microseconds, and its source account.
func (c *Clock) Observe(micros int64, account []byte) {
	least, greatest := min(micros, c.previous[0], c.previous[1]), max(micros, c.previous[0], c.previous[1])
	c.previous, c.seen = [2]int64{micros, c.previous[0]}, c.seen+1
	if !c.ahead(micros) && !c.behind(micros) {
		c.now, c.agreed, c.offSince = max(c.now, micros), max(c.agreed, least), NoTime
		c.onTime.add(account)
		if c.offTime.records > 1 {
			c.offTime.records--
		} else if c.offTime.records == 1 {
			c.offTime = witnesses{}
		}
		return
	}
	c.offTime.add(account)
	if c.offSince == NoTime {
		c.offSince = micros
	}
	if least != NoTime && (c.ahead(least) && c.believesLeap(least) || c.behind(greatest) && c.offTime.records > c.onTime.records) {
		c.now, c.agreed, c.offSince = least, least, NoTime
		c.onTime, c.offTime = c.offTime, witnesses{}
	}
}

func (c *Clock) ahead(micros int64) bool  { return micros > c.agreed+c.maxStep }
func (c *Clock) behind(micros int64) bool { return c.Young() && micros+c.window < c.agreed }

func (c *Clock) believesLeap(to int64) bool {
	return c.offTime.records >= quorum(c.onTime.records) && c.offTime.accounts >= quorum(c.onTime.accounts) ||
		c.offTime.records >= silentRecords && to-c.offSince >= c.window
}

// Reach moves the clock on to a time that another clock has believed.
func (c *Clock) Reach(micros int64) { c.now, c.agreed = max(c.now, micros), max(c.agreed, micros) }

// Now returns the stream's time in Unix microseconds, or NoTime.
func (c *Clock) Now() int64 { return c.now }

// Young reports whether the clock may still go back.
func (c *Clock) Young() bool { return c.seen < youngRecords }

// Current reports whether a record with this time neither lags nor leaps.
func (c *Clock) Current(micros int64) bool { return micros >= c.agreed && !c.ahead(micros) }

// ClockState is what a Clock keeps across a restart.
type ClockState struct {
	Now, Last int64
	// Seen counts all records. Records and Accounts count those that back Now.
	Seen, Records, Accounts int
}

// SettledClock is the state of a clock of which only the time is known.
func SettledClock(micros int64) ClockState {
	return ClockState{micros, micros, youngRecords, youngRecords, youngRecords}
}

// State returns what Restore needs.
func (c *Clock) State() ClockState {
	return ClockState{c.now, c.previous[0], min(c.seen, youngRecords), c.onTime.records, c.onTime.accounts}
}

// Restore sets a new clock.
func (c *Clock) Restore(s ClockState) {
	c.Reach(s.Now)
	c.previous[0], c.seen, c.onTime.records, c.onTime.accounts = s.Last, s.Seen, s.Records, s.Accounts
}

// Last returns the time of the last record, believed or not, and 0 before any.
func (c *Clock) Last() int64 {
	if c.previous[0] == NoTime {
		return max(c.now, 0)
	}
	return c.previous[0]
}
