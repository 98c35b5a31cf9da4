package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/describe"
	"shoal/internal/event"
	"shoal/internal/input"
	"shoal/internal/kafka"
	"shoal/internal/wire"
)

func init() { commands = append(commands, newTailCommand) }

// tailer prints change events.
type tailer struct {
	out                        *bufio.Writer
	graph                      string
	minSize                    int
	all, asJSON, onlyNew, exit bool
}

func newTailCommand() *cobra.Command {
	var (
		brokers kafkaFlags
		t       tailer
	)
	cmd := &cobra.Command{
		Use:   "tail",
		Short: "Print merges, or all changes, as they are committed",
		Long:  `Tail prints the merges that the brokers still hold, and then new ones as they come.`,
		Example: `  shoal tail --brokers localhost:9092 --min-size 10
  shoal tail --new --graph eu
  shoal tail --all --json --exit > changes.jsonl`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := input.CheckGraph(cmp.Or(t.graph, event.DefaultGraph)); err != nil {
				return fmt.Errorf("--graph: %w", err)
			}
			ctx := cmd.Context()
			t.out = bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
			if !t.exit {
				brokers.waiting = cmd.ErrOrStderr()
			}
			return unlessStopped(ctx, brokers.withDeployment(ctx, func(client *kgo.Client, d *kafka.Deployment) error {
				return t.run(ctx, client, d.Name)
			}))
		},
	}
	flags := cmd.Flags()
	addKafkaFlags(flags, &brokers)
	flags.BoolVar(&t.all, "all", false, "print joins, moves, splits and leaves too")
	flags.BoolVar(&t.asJSON, "json", false, "print each event as it is in the topic, one a line")
	flags.IntVar(&t.minSize, "min-size", 0, "hide changes that move fewer vertices than this")
	flags.StringVar(&t.graph, "graph", "", "print only the graph of this `name`")
	flags.BoolVar(&t.onlyNew, "new", false, "start with the next event instead of the oldest")
	flags.BoolVar(&t.exit, "exit", false, "stop at the newest event instead of waiting for more")
	cmd.MarkFlagsMutuallyExclusive("new", "exit")
	return cmd
}

func (t *tailer) run(ctx context.Context, client *kgo.Client, name wire.Name) error {
	topic := name.Merges()
	if t.all {
		topic = name.Changes()
	}
	defer t.out.Flush()
	if t.exit {
		ends, err := kafka.EndOffsets(ctx, client, topic)
		if err != nil {
			return err
		}
		if _, err := kafka.Scan(ctx, client.Opts(), ends, t.print); err != nil {
			return err
		}
		return t.out.Flush()
	}
	start := kgo.NewOffset().AtStart()
	if t.onlyNew {
		start = kgo.NewOffset().AtEnd()
	}
	return kafka.Follow(ctx, client.Opts(), func(records []*kgo.Record) error {
		for _, record := range records {
			if err := t.print(record); err != nil {
				return err
			}
		}
		return t.out.Flush()
	}, kgo.ConsumeTopics(topic), kgo.ConsumeStartOffset(start))
}

func (t *tailer) print(record *kgo.Record) error {
	if t.graph != "" && t.graph != string(record.Key) {
		return nil
	}
	line := record.Value
	if !t.asJSON || t.minSize > 0 {
		change, err := kafka.DecodeChange(record)
		if err != nil || change.Affected() < t.minSize {
			return err
		}
		if !t.asJSON {
			line = []byte(describe.Change(&change))
		}
	}
	_, _ = t.out.Write(line) // the next write returns the error
	return t.out.WriteByte('\n')
}
