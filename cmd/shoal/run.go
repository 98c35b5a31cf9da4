package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"shoal/internal/api"
	"shoal/worker"
)

func init() { commands = append(commands, newRunCommand) }

func newRunCommand() *cobra.Command {
	var (
		brokers kafkaFlags
		logs    logFlags
		listen  api.Options
		config  = worker.DefaultConfig()
	)
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run a worker",
		Long: `Run reads edges from the input topics, keeps their communities current, and
writes each change exactly once. It creates the topics that it needs. Start as
many workers as you like, each with a data directory of its own.`,
		Example: `  shoal run --brokers localhost:9092 --data-dir shoal-data
  shoal run --data-dir shoal-data --input follows --field src=follower.id --field dst=followee.id
  shoal run --data-dir shoal-data --window 7d --max-edges 5000000`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if config.Log, err = logs.logger(cmd.ErrOrStderr()); err != nil {
				return err
			}
			config.Name, config.Inputs = brokers.name, brokers.inputs(config.Inputs)
			if err := cmp.Or(config.Validate(), listen.Validate()); err != nil {
				return err
			}
			return unlessStopped(cmd.Context(), runWorker(cmd.Context(), &brokers, config, listen))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.DataDir, "data-dir", "", "`directory` for this worker's copy of the state (required)")
	addListenFlags(flags, &listen)
	flags.StringVar(&listen.Advertise, "advertise", "", "`address` at which other workers reach this one (default: that of --listen)")
	addKafkaFlags(flags, &brokers)
	addInputTopicsFlag(flags, &config.Inputs)
	addInputFlags(flags, &config.Input)
	addEngineFlags(flags, &config.Engine)
	addContentFlags(flags, &config.Engine)
	addWorkerFlags(flags, &config)
	addLogFlags(flags, &logs, "info")
	return cmd
}

func addWorkerFlags(flags *pflag.FlagSet, c *worker.Config) {
	flags.IntVar(&c.MaxWorkerEdges, "max-worker-edges", c.MaxWorkerEdges, "most edges retained by this worker, over all its graphs")
	flags.IntVar(&c.MaxGraphs, "max-graphs", c.MaxGraphs, "most graphs in the deployment; records for more are rejected")
	flags.Int32Var(&c.Partitions, "partitions", c.Partitions, "partitions of the topics that the first worker creates; no more workers than this own graphs")
	flags.DurationVar(&c.CommitInterval, "commit-interval", c.CommitInterval, "time between commits when caught up")
	flags.DurationVar(&c.SessionTimeout, "session-timeout", c.SessionTimeout, "how long a silent worker keeps its partitions")
	flags.DurationVar(&c.TransactionTimeout, "transaction-timeout", c.TransactionTimeout, "how long a commit may take")
	flags.BoolVar(&c.AcceptLoss, "accept-loss", false, "go on where retention or a recreated topic has lost records, instead of stopping")
}

// unlessStopped drops the error of a command that a signal has ended as meant.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))) {
		return nil
	}
	return err
}

func runWorker(ctx context.Context, brokers *kafkaFlags, config worker.Config, listen api.Options) error {
	client, err := brokers.connect(ctx)
	if err != nil {
		return err
	}
	config.Connect = client.Opts()
	client.Close()
	served, err := openWorker(ctx, config, listen)
	if err != nil {
		return err
	}
	return served.run(ctx)
}

// servedWorker is a worker with its listener.
type servedWorker struct {
	*worker.Worker
	server *api.Server
}

func openWorker(ctx context.Context, config worker.Config, listen api.Options) (*servedWorker, error) {
	w, err := worker.New(ctx, config)
	if err != nil {
		return nil, err
	}
	server, err := api.Listen(listen)
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	config.Log.Info().Str("address", server.Self().Addr).Str("page", server.URL()).Msg("listening")
	if server.Locked() {
		config.Log.Warn().Msg("serving only metrics and health: beyond loopback the API and the page need --api-token")
	}
	return &servedWorker{w, server}, nil
}

// run works until ctx ends, and closes the worker.
func (s *servedWorker) run(ctx context.Context) error {
	// The listener outlasts ctx, to answer for health while the worker stops.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go s.server.Serve(serving, s.API(s.server.Self()), s.Handler()) //nolint:errcheck // it ends when stopped
	if err := s.Run(ctx); err != nil {
		_ = s.Close() // it would repeat the cause
		return err
	}
	return s.Close()
}

type logFlags struct{ level, format string }

func addLogFlags(flags *pflag.FlagSet, l *logFlags, level string) {
	flags.StringVar(&l.level, "log-level", level, "least `level` to log: debug, info, warn or error")
	flags.StringVar(&l.format, "log-format", "auto", "`format` of logs: json, text, or auto for text on a terminal")
}

func (l logFlags) logger(out io.Writer) (zerolog.Logger, error) {
	level, err := zerolog.ParseLevel(l.level)
	if err != nil || level < zerolog.DebugLevel || level > zerolog.ErrorLevel {
		return zerolog.Nop(), errors.New("--log-level must be debug, info, warn or error")
	}
	file, ok := out.(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd()))
	switch {
	case l.format == "text", l.format == "auto" && terminal:
		out = zerolog.ConsoleWriter{Out: out, NoColor: !terminal, TimeFormat: time.TimeOnly}
	case l.format != "json" && l.format != "auto":
		return zerolog.Nop(), errors.New("--log-format must be json, text or auto")
	}
	return zerolog.New(zerolog.SyncWriter(out)).Level(level).With().Timestamp().Logger(), nil
}

func init() {
	zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00"
	zerolog.DurationFieldInteger = true
}

func (s *servedWorker) url() string { return s.server.URL() }
