package kafka

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// fetchBytes bounds a fetch. Brokers count compressed bytes, so it is low.
const fetchBytes = 4 << 20

// fetchWait is the longest that a broker may hold a fetch for want of records.
const fetchWait = time.Second

// ReadCommitted returns the options of a consumer that sees committed records
// only, and reports a missing offset instead of skipping it. It also receives
// the transaction markers, without which it could not tell that it is at the end.
func ReadCommitted() []kgo.Opt {
	return []kgo.Opt{
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(),
		kgo.ConsumeStartOffset(kgo.NewOffset().AtStart()),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchMaxBytes(fetchBytes),
		kgo.FetchMaxWait(fetchWait),
	}
}

// NewConsumer returns a [ReadCommitted] client. No option in connect can undo that, but one in consume can.
func NewConsumer(connect []kgo.Opt, consume ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat(connect, ReadCommitted(), consume)...)
}

// Follow passes the committed records of each poll to handle, until that fails or ctx ends.
func Follow(ctx context.Context, connect []kgo.Opt, handle func([]*kgo.Record) error, consume ...kgo.Opt) error {
	consumer, err := NewConsumer(connect, consume...)
	if err != nil {
		return err
	}
	defer consumer.Close()
	for {
		fetches := consumer.PollFetches(ctx)
		if err := FetchError(fetches); err != nil {
			return err
		}
		if err := handle(slices.DeleteFunc(fetches.Records(), func(r *kgo.Record) bool { return r.Attrs.IsControl() })); err != nil {
			return err
		}
	}
}

// FetchError returns the first error of a poll, with its topic and partition.
func FetchError(fetches kgo.Fetches) error {
	failures := fetches.Errors()
	switch {
	case len(failures) == 0:
		return nil
	case failures[0].Topic == "":
		return failures[0].Err
	}
	return fmt.Errorf("read %s partition %d: %w", failures[0].Topic, failures[0].Partition, failures[0].Err)
}
