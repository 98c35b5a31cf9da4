package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/event"
	"shoal/internal/input"
	"shoal/internal/kafka"
	"shoal/internal/progress"
)

func init() { commands = append(commands, newSendCommand) }

func newSendCommand() *cobra.Command {
	var (
		brokers kafkaFlags
		inputs  []string
		options input.Options
	)
	cmd := &cobra.Command{
		Use:   "send FILE",
		Short: "Produce a file's edges to the input topic",
		Long: `Send reads JSON Lines or an edge list, or standard input for -, and produces it
to the input topic in Shoal's own JSON, keyed by source. It reads a file through
before it sends anything, so that a bad line leaves the topic as it was.`,
		Example: `  shoal send follows.csv --brokers localhost:9092
  shoal send messages.txt.gz --columns src,dst,time
  shoal generate | shoal send -`,
		Args: oneFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, targets := cmd.Context(), brokers.inputs(inputs)
			if len(targets) > 1 {
				return errors.New("--input names several topics, and send writes to one")
			}
			client, err := brokers.connect(ctx)
			if err != nil {
				return err
			}
			defer client.Close()
			line := progress.New(cmd.ErrOrStderr())
			defer line.Clear()
			if err := proofread(ctx, args[0], options, line); err != nil {
				return fmt.Errorf("%w; nothing was sent", err)
			}
			if err := kafka.EnsureInput(ctx, client, brokers.name, targets[0], kafka.DefaultPartitions); err != nil {
				return err
			}
			summary, err := sendFile(ctx, client, targets[0], args[0], options, func(events int64) { line.Update("sent %d events", events) })
			if line.Clear(); err == nil {
				fmt.Fprintf(cmd.ErrOrStderr(), "sent to %s: %s\n", targets[0], summary)
			}
			return err
		},
	}
	addKafkaFlags(cmd.Flags(), &brokers)
	addInputTopicsFlag(cmd.Flags(), &inputs)
	addInputFlags(cmd.Flags(), &options)
	addFileFlags(cmd.Flags(), &options)
	return cmd
}

func oneFile(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("want one FILE, or - for standard input (see '%s --help')", cmd.CommandPath())
	}
	return nil
}

// proofread finds the errors of a file that can be read twice. Sending half a
// file and then the mended whole would count the first half's edges double.
func proofread(ctx context.Context, path string, o input.Options, line *progress.Line) error {
	if info, err := os.Stat(path); path == "-" || path == "/dev/stdin" || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	checked := 0
	_, err := input.ReadFile(ctx, path, o, func(events []event.Event) error {
		checked += len(events)
		line.Update("checked %d events", checked)
		return nil
	})
	return err
}

const deliveryTimeout = time.Minute

// sendFile produces a file to a topic that exists, with a client of its own
// made from the given one's options. It returns once all is acknowledged.
func sendFile(ctx context.Context, client *kgo.Client, topic, path string, o input.Options, report func(events int64)) (input.Summary, error) {
	producer, err := kgo.NewClient(append(client.Opts(),
		kgo.DefaultProduceTopic(topic),
		kgo.MaxBufferedRecords(100_000),
		kgo.MaxBufferedBytes(64<<20),
		// Nothing is sent again after a failure, so giving up makes no duplicates.
		kgo.RecordDeliveryTimeout(deliveryTimeout),
		kgo.AllowIdempotentProduceCancellation(),
	)...)
	if err != nil {
		return input.Summary{}, err
	}
	defer producer.Close()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	var (
		acknowledged atomic.Int64
		sent         int64
		encoder      recordEncoder
	)
	promise := func(_ *kgo.Record, err error) {
		if err != nil {
			fail(fmt.Errorf("produce to %s: %w", topic, err))
			return
		}
		acknowledged.Add(1)
	}
	o.KeepUntimed = true
	summary, err := input.ReadFile(ctx, path, o, func(events []event.Event) error {
		records := encoder.encode(events, time.Now())
		for i := range records {
			producer.Produce(ctx, &records[i], promise)
		}
		sent += int64(len(events))
		report(sent)
		return nil
	})
	flushErr := producer.Flush(ctx)
	if err = cmp.Or(context.Cause(ctx), err, flushErr); err != nil {
		return summary, fmt.Errorf("%w; the brokers had accepted %d records by then", err, acknowledged.Load())
	}
	return summary, nil
}

// recordEncoder turns a file's events into Kafka records.
type recordEncoder struct {
	order input.Order
	bytes int // what the last batch took
}

// encode makes one batch's records, in a few allocations.
func (c *recordEncoder) encode(events []event.Event, now time.Time) []kgo.Record {
	now = now.Truncate(time.Millisecond) // as Kafka keeps it
	records, buffer := make([]kgo.Record, 0, len(events)), make([]byte, 0, c.bytes+c.bytes/8)
	for len(events) > 0 {
		run := input.FirstRecord(events)
		events = events[len(run):]
		// A record without a time goes by its timestamp, unless that would tie where order matters.
		e := &run[0]
		if e.Time != event.NoTime {
			e.Time = c.order.Place(e, e.Time)
		} else if placed := c.order.Place(e, now.UnixMicro()); placed != now.UnixMicro() {
			e.Time = placed
		}
		key := e.Src
		if e.Op == event.RemoveID {
			key = e.ID
		}
		start := len(buffer)
		buffer = input.AppendRecord(append(buffer, key...), run)
		records = append(records, kgo.Record{Key: buffer[start : start+len(key)], Value: buffer[start+len(key):], Timestamp: now})
	}
	c.bytes = len(buffer)
	return records
}
