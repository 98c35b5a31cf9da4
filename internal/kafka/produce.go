package kafka

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/wire"
)

// Produce writes records to the partitions that they name, outside any transaction,
// and returns once all are acknowledged. It keeps their bytes until then.
func Produce(ctx context.Context, client *kgo.Client, records iter.Seq[wire.Record]) error {
	producer, err := kgo.NewClient(append(slices.Clone(client.Opts()), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MaxBufferedBytes(32<<20))...)
	if err != nil {
		return err
	}
	defer producer.Close()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	promise := func(record *kgo.Record, err error) {
		if err != nil {
			fail(fmt.Errorf("write to %s: %w", record.Topic, err))
		}
	}
	for record := range records {
		if ctx.Err() != nil {
			break
		}
		queued := &kgo.Record{Topic: record.Topic, Partition: record.Partition, Key: record.Key, Value: record.Value}
		for _, header := range record.Headers {
			queued.Headers = append(queued.Headers, kgo.RecordHeader(header))
		}
		producer.Produce(ctx, queued, promise)
	}
	_ = producer.Flush(ctx) // it fails only if ctx has ended
	return context.Cause(ctx)
}
