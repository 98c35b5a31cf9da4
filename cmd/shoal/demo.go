package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/api"
	"shoal/internal/edgefile"
	"shoal/internal/kafka"
	"shoal/internal/progress"
	"shoal/internal/send"
	"shoal/worker"
)

func init() { commands = append(commands, newDemoCommand) }

// demo is a broker, a worker, a producer and a subscriber in one process.
type demo struct {
	config worker.Config
	listen api.Options
	stay   bool
	// file is sent, or else a generated stream.
	file    string
	reading edgefile.Options
	minSize int

	out, progress io.Writer
}

func newDemoCommand() *cobra.Command {
	var logs logFlags
	d := &demo{config: worker.DefaultConfig()}
	cmd := &cobra.Command{
		Use:   "demo [FILE]",
		Short: "Run the whole pipeline on an embedded broker",
		Long: `Demo starts a broker and a worker in this process, sends them FILE or a generated
social stream, prints merges as they are committed, and ends with a summary. It
needs nothing installed and leaves nothing behind.`,
		Example: `  shoal demo
  shoal demo --stay
  shoal demo messages.tsv --columns src,dst,time`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			d.out, d.progress = cmd.OutOrStdout(), cmd.ErrOrStderr()
			if d.config.Log, err = logs.logger(d.progress); err != nil {
				return err
			}
			if len(args) > 0 {
				d.file = args[0]
			} else {
				d.fitToStream(cmd.Flags().Changed)
			}
			if !d.stay && !cmd.Flags().Changed("listen") {
				d.listen.Listen = "127.0.0.1:0" // a short run should not fail for a port in use
			}
			// A closed pipe must not end the process before it has cleaned up.
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGPIPE)
			defer stop()
			return unlessStopped(ctx, d.run(ctx))
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&d.stay, "stay", false, "keep the broker, the worker and the page up, and the generated stream flowing")
	flags.IntVar(&d.minSize, "min-size", 3, "hide merges that move fewer vertices than this; 50 for the generated stream, or 20 with --stay")
	addListenFlags(flags, &d.listen)
	addFileFlags(flags, &d.reading)
	addEngineFlags(flags, &d.config.Engine)
	addContentFlags(flags, &d.config.Engine)
	addLogFlags(flags, &logs, "warn")
	return cmd
}

func (d *demo) run(parent context.Context) error {
	if err := d.config.Engine.Validate(); err != nil {
		return err
	}
	// This broker's compaction can lose records, so it must not run by itself.
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": "2147483647"}))
	if err != nil {
		return err
	}
	defer broker.Close()
	kafka := kafkaFlags{brokers: broker.ListenAddrs(), name: d.config.Name, connectTimeout: time.Minute}
	client, err := kafka.connect(parent)
	if err != nil {
		return err
	}
	defer client.Close()
	if d.config.DataDir, err = os.MkdirTemp("", "shoal-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(d.config.DataDir)
	d.config.Connect = client.Opts()
	served, err := openWorker(parent, d.config, d.listen)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(parent)
	stopped := make(chan error, 1)
	go func() {
		err := served.run(ctx)
		stop(err)
		stopped <- err
	}()
	if d.stay {
		fmt.Fprintf(d.progress, "The page is at %s and the broker at %s. Ctrl-C stops both.\n", served.url(), kafka.brokers[0])
		go keepSmall(ctx, broker, client, served.Deployment())
	}
	err = d.show(ctx, client, served.Worker)
	if err == nil && d.stay {
		<-ctx.Done()
	}
	stop(nil)
	if failure := <-stopped; failure != nil {
		return failure
	}
	return err
}

// show sends the input and narrates what comes of it, to the end.
func (d *demo) show(parent context.Context, client *kgo.Client, w *worker.Worker) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	deployment, began := w.Deployment(), time.Now()
	story, err := newNarrator(client, deployment.Name, d.out, progress.New(d.progress), d.minSize)
	if err != nil {
		return err
	}
	defer story.close()

	drained := make(chan *kafka.Status, 1)
	var sent string
	go func() {
		var status *kafka.Status
		var err error
		if sent, err = d.send(ctx, client); err == nil {
			status, err = awaitStatus(ctx, client, deployment, func(s *kafka.Status) bool { return s.Lag == 0 })
		}
		if err != nil {
			stop(err)
		}
		drained <- status
	}()
	for {
		select {
		case status := <-drained:
			if status == nil {
				return context.Cause(ctx)
			}
			took := time.Since(began)
			if err := story.finish(ctx, client); err != nil {
				return err
			}
			return story.summarise(ctx, client, w, status, sent, took)
		default:
			if err := story.advance(ctx); err != nil {
				stop(err)
				<-drained
				return context.Cause(ctx)
			}
		}
	}
}

// send returns a line on what it has sent.
func (d *demo) send(ctx context.Context, client *kgo.Client) (string, error) {
	topic := d.config.Name.Edges()
	if d.file == "" {
		return d.sendStream(ctx, client, topic)
	}
	summary, err := send.File(ctx, client, topic, d.file, d.reading, progress.New(io.Discard))
	if err == nil && summary.Events == 0 {
		err = errors.New(d.file + " gave no edge: 'shoal check' shows how it is read")
	}
	return summary.String(), err
}
