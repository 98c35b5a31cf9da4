package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/event"
	"shoal/internal/input"
	"shoal/internal/kafka"
	"shoal/internal/wire"
)

func init() { commands = append(commands, newCheckCommand) }

// checkPatience is how long check waits for records that the offsets promise.
const checkPatience = 15 * time.Second

func newCheckCommand() *cobra.Command {
	var (
		brokers kafkaFlags
		inputs  []string
		options input.Options
		report  checkReport
	)
	cmd := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Show the edges that a file's or a topic's first records would give",
		Long: `Check is a dry run. It shows what each record gives, or why it is skipped or
rejected, and changes nothing. Without FILE it reads the input topic from its start.

It fails if a record is rejected or if none gives an event.`,
		Example: `  shoal check follows.csv
  shoal check --brokers localhost:9092 --input follows --field src=follower.id --field dst=followee.id
  shoal check events.jsonl --preset jetstream --limit 0 --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if report.limit < 0 {
				return errors.New("--limit must be 0 or more")
			}
			report.out, report.notes = bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10), cmd.ErrOrStderr()
			report.lenient = options.SkipBadLines
			if len(args) == 1 {
				err = checkFile(cmd.Context(), args[0], options, &report)
			} else {
				err = checkTopics(cmd.Context(), &brokers, brokers.inputs(inputs), options, &report)
			}
			if err = errors.Join(err, report.out.Flush()); err != nil {
				return err
			}
			return report.verdict()
		},
	}
	cmd.Flags().Int64Var(&report.limit, "limit", 20, "`number` of records to read, or 0 for all")
	cmd.Flags().BoolVar(&report.asJSON, "json", false, "print the events in Shoal's own JSON, and all else on standard error")
	addKafkaFlags(cmd.Flags(), &brokers)
	addInputTopicsFlag(cmd.Flags(), &inputs)
	addInputFlags(cmd.Flags(), &options)
	addFileFlags(cmd.Flags(), &options)
	return cmd
}

func checkFile(ctx context.Context, path string, o input.Options, report *checkReport) error {
	o.KeepUntimed = true
	file, err := input.Open(path, o)
	if err != nil {
		return err
	}
	defer file.Close()
	report.source = file.Name()
	fmt.Fprintf(report.notes, "%s: %s\n", file.Name(), file.Layout())
	var events []event.Event
	where := []byte("line ")
	for !report.isFull() && ctx.Err() == nil {
		if events, err = file.Next(ctx, events[:0]); errors.Is(err, io.EOF) {
			report.doubts = file.Doubts()
			break
		}
		where = strconv.AppendInt(where[:len("line ")], int64(file.Line()), 10)
		if err := report.add(where, events, file.Skipped(), err); err != nil {
			return fmt.Errorf("%s: %w", file.Name(), err)
		}
	}
	return ctx.Err()
}

func checkTopics(ctx context.Context, brokers *kafkaFlags, names []string, o input.Options, report *checkReport) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	o.Registry.Waiting = func(err error) {
		giveUp(fmt.Errorf("cannot use the schema registry, which a worker would wait for: %w", err))
	}
	decoder, err := input.NewDecoder(o)
	if err != nil {
		return err
	}
	client, err := brokers.connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	report.source = "the topic " + strings.Join(names, ", ")
	var events []event.Event
	for record, err := range storedRecords(ctx, client, names) {
		if err != nil {
			return err
		}
		decodable := input.Record{Key: record.Key, Value: record.Value, Topic: record.Topic, Time: record.Timestamp.UnixMicro()}
		for _, header := range record.Headers {
			decodable.Headers = append(decodable.Headers, input.Header(header))
		}
		events, err = decoder.Decode(ctx, &decodable, events[:0])
		where := fmt.Appendf(nil, "%s/%d@%d", record.Topic, record.Partition, record.Offset)
		if err := report.add(where, events, decoder.Skipped(), err); err != nil || report.isFull() {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	return nil
}

// storedRecords yields the committed records that the topics hold now. It joins no group.
func storedRecords(ctx context.Context, client *kgo.Client, names []string) iter.Seq2[*kgo.Record, error] {
	return func(yield func(*kgo.Record, error) bool) {
		ends, err := filledPartitions(ctx, client, names)
		if err != nil {
			yield(nil, err)
			return
		}
		consumer, err := kgo.NewClient(slices.Concat(client.Opts(), kafka.ReadCommitted(),
			[]kgo.Opt{kgo.ConsumeTopics(names...), kgo.ConsumeStartOffset(kgo.NewOffset().AtStart())})...)
		if err != nil {
			yield(nil, err)
			return
		}
		defer consumer.Close()
		for len(ends) > 0 {
			pollCtx, cancel := context.WithTimeout(ctx, checkPatience)
			fetches := consumer.PollFetches(pollCtx)
			cancel()
			if err := cmp.Or(ctx.Err(), fetches.Err0(), kafka.FetchError(fetches)); err != nil {
				yield(nil, fmt.Errorf("read %s: %w", strings.Join(names, ", "), err))
				return
			}
			for record := range fetches.RecordsAll() {
				partition := wire.TopicPartition{Topic: record.Topic, Partition: record.Partition}
				end := ends[partition]
				if record.Offset+1 >= end {
					delete(ends, partition)
				}
				if record.Offset < end && !record.Attrs.IsControl() && !yield(record, nil) {
					return
				}
			}
		}
	}
}

// filledPartitions returns the end of each partition that holds records, by topic and number.
func filledPartitions(ctx context.Context, client *kgo.Client, names []string) (wire.Offsets, error) {
	for _, name := range names {
		if err := kafka.RequireInput(ctx, client, name); err != nil {
			return nil, err
		}
	}
	starts, err := kafka.StartOffsets(ctx, client, names...)
	if err != nil {
		return nil, err
	}
	ends, err := kafka.StableOffsets(ctx, client, names...)
	filled := wire.Offsets{}
	for origin, end := range ends {
		if end > starts[origin] {
			filled[wire.TopicPartition{Topic: origin.Topic, Partition: origin.Partition}] = end
		}
	}
	return filled, err
}
