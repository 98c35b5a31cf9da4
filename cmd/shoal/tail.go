package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/event"
	"shoal/internal/input"
	"shoal/internal/kafka"
	"shoal/internal/output"
	"shoal/internal/wire"
	"shoal/topics"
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
	consumer, err := kgo.NewClient(slices.Concat(client.Opts(), kafka.ReadCommitted(), []kgo.Opt{kgo.ConsumeTopics(topic), kgo.ConsumeStartOffset(start)})...)
	if err != nil {
		return err
	}
	defer consumer.Close()
	for {
		fetches := consumer.PollFetches(ctx)
		if err := kafka.FetchError(fetches); err != nil {
			return err
		}
		for record := range fetches.RecordsAll() {
			if err := t.print(record); err != nil {
				return err
			}
		}
		if err := t.out.Flush(); err != nil {
			return err
		}
	}
}

func (t *tailer) print(record *kgo.Record) error {
	if record.Attrs.IsControl() || t.graph != "" && t.graph != string(record.Key) {
		return nil
	}
	var change topics.Change
	if !t.asJSON || t.minSize > 0 {
		if err := json.Unmarshal(record.Value, &change); err != nil {
			return fmt.Errorf("offset %d of %s partition %d is not a change event: %w", record.Offset, record.Topic, record.Partition, err)
		}
		if movedBy(&change) < t.minSize {
			return nil
		}
	}
	if t.asJSON {
		_, _ = t.out.Write(record.Value) // the next write returns the error
	} else {
		_, _ = t.out.WriteString(describeChange(&change))
	}
	return t.out.WriteByte('\n')
}

// movedBy returns the number of vertices that a change moves.
func movedBy(c *topics.Change) int {
	if c.Type == topics.Merge {
		return c.FromSize
	}
	return len(c.Members)
}

// describeChange puts a change in one line for people.
func describeChange(c *topics.Change) string {
	var what string
	switch c.Type {
	case topics.Merge:
		what = fmt.Sprintf("cluster %d (%s) into %d, now %s, over %s",
			c.From, plural(c.FromSize, "member"), c.Into, plural(c.Size, "member"), plural(c.Edges, "edge"))
	case topics.Join:
		what = fmt.Sprintf("cluster %d gains %s", c.Into, someNames(c.Members))
	case topics.Leave:
		what = fmt.Sprintf("cluster %d loses %s", c.From, someNames(c.Members))
	default:
		what = fmt.Sprintf("from cluster %d to %d: %s", c.From, c.Into, someNames(c.Members))
	}
	graph := ""
	if c.Graph != event.DefaultGraph {
		graph = output.Terminal(c.Graph) + "  "
	}
	return fmt.Sprintf("%s  %s%-5s  %s", c.Time.UTC().Format(time.DateTime), graph, output.Terminal(c.Type), what)
}

func someNames(members []string) string {
	const shown = 5
	var names []string
	for _, member := range members[:min(len(members), shown)] {
		names = append(names, output.Terminal(member))
	}
	if len(members) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(members)-shown)
	}
	return strings.Join(names, ", ")
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
