package worker

import (
	"strings"
	"sync"
	"time"

	"shoal/internal/input"
	"shoal/internal/wire"
)

// tally counts what became of some input records.
type tally struct {
	records, events, discarded, rejected, unmapped int64
	last                                           rejectedRecord
}

type rejectedRecord struct {
	origin wire.TopicPartition
	offset int64
	why    input.Rejection
}

const noticeEvery = 30 * time.Second

// notices tells the operator when input is read to no effect.
type notices struct {
	mu    sync.Mutex
	total tally
	// told is the total at the last notice.
	told   tally
	toldAt time.Time
}

func (n *notices) add(t tally) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.total.records += t.records
	n.total.events += t.events
	n.total.rejected += t.rejected
	n.total.unmapped += t.unmapped
	if t.rejected > 0 {
		n.total.last = t.last
	}
}

func (n *notices) tell(w *Worker) {
	n.mu.Lock()
	defer n.mu.Unlock()
	total := n.total
	if time.Since(n.toldAt) < noticeEvery || total.records == n.told.records {
		return
	}
	check := "'shoal check --input " + strings.Join(w.config.Inputs, ",") + "' with this worker's flags shows what each record gives"
	rejected, last := total.rejected-n.told.rejected, &total.last
	switch {
	case total.events == 0 && rejected > 0:
		w.log.Error().Str("reason", last.why.Reason).Stringer("origin", last.origin).Int64("offset", last.offset).
			Msgf("NO EDGES: all input so far was rejected or skipped (%d of %d records rejected). The last: %s. "+
				"Records of another shape need --field, --preset or --map; %s", total.rejected, total.records, last.why.Message, check)
	case total.events == 0 && total.unmapped > 0:
		w.log.Warn().Msgf("the mapping matched none of the %d records read: %s", total.records, check)
	case rejected > 0:
		w.log.Warn().Int64("records", rejected).Str("reason", last.why.Reason).Stringer("origin", last.origin).Int64("offset", last.offset).
			Msgf("rejected records to %s. The last: %s", w.config.Name.Rejected(), last.why.Message)
	default:
		return
	}
	n.told, n.toldAt = total, time.Now()
}
