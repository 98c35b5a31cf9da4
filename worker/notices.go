package worker

import (
	"strings"
	"sync"
	"time"

	"shoal/worker/internal/sampler"
)

const noticeEvery = 30 * time.Second

// notices tells the operator when input is read to no effect.
type notices struct {
	mu                                  sync.Mutex
	records, events, rejected, unmapped int64
	last                                sampler.Rejected
	// These are as of the last notice.
	toldRecords, toldRejected int64
	toldAt                    time.Time
}

func (n *notices) add(c sampler.Counts) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.records, n.events, n.unmapped = n.records+c.Records, n.events+c.Events, n.unmapped+c.Skipped.Unmapped
	for _, n.last = range c.Rejected {
		n.rejected++
	}
}

// tell must not run at the same time as add.
func (n *notices) tell(w *Worker) {
	if time.Since(n.toldAt) < noticeEvery || n.records == n.toldRecords {
		return
	}
	check := "'shoal check --input " + strings.Join(w.config.Inputs, ",") + "' with this worker's flags shows what each record gives"
	rejected, last := n.rejected-n.toldRejected, &n.last
	switch {
	case n.events == 0 && rejected > 0:
		w.log.Error().Str("reason", last.Why.Reason).Stringer("origin", last.TopicPartition).Int64("offset", last.Offset).
			Msgf("NO EDGES: all input so far was rejected or skipped (%d of %d records rejected). The last: %s. "+
				"Records of another shape need --field, --preset or --map; %s", n.rejected, n.records, last.Why.Message, check)
	case n.events == 0 && n.unmapped > 0:
		w.log.Warn().Msgf("the mapping matched none of the %d records read: %s", n.records, check)
	case rejected > 0:
		w.log.Warn().Int64("records", rejected).Str("reason", last.Why.Reason).Stringer("origin", last.TopicPartition).Int64("offset", last.Offset).
			Msgf("rejected records to %s. The last: %s", w.config.Name.Rejected(), last.Why.Message)
	default:
		return
	}
	n.toldRecords, n.toldRejected, n.toldAt = n.records, n.rejected, time.Now()
}
