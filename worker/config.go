package worker

import (
	"errors"
	"time"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/engine"
	"shoal/internal/input"
	"shoal/internal/kafka"
	"shoal/internal/wire"
)

// Config is all that a worker is told. Start from [DefaultConfig].
type Config struct {
	// Connect says how to reach the brokers, and nothing else.
	Connect []kgo.Opt
	Name    wire.Name
	Inputs  []string
	DataDir string
	Log     zerolog.Logger

	Engine engine.Settings
	Input  input.Options

	// Partitions is the partition count of the topics that the worker creates.
	Partitions int32
	// MaxWorkerEdges bounds the retained edges of all the worker's graphs together.
	MaxWorkerEdges int
	// MaxGraphs bounds the deployment's graphs. Records for more are rejected.
	MaxGraphs int
	// AcceptLoss goes on, with a warning, where records are known to be gone.
	AcceptLoss bool

	// CommitInterval is the time between commits when caught up.
	CommitInterval     time.Duration
	SessionTimeout     time.Duration
	TransactionTimeout time.Duration

	// maxBatchBytes is the most that an input batch may decompress to.
	maxBatchBytes int
}

// DefaultConfig returns the settings that apply without flags.
func DefaultConfig() Config {
	return Config{
		Name:               wire.DefaultName,
		Log:                zerolog.Nop(),
		Engine:             engine.DefaultSettings(),
		Partitions:         kafka.DefaultPartitions,
		MaxWorkerEdges:     40_000_000,
		MaxGraphs:          10_000,
		CommitInterval:     100 * time.Millisecond,
		SessionTimeout:     10 * time.Second,
		TransactionTimeout: time.Minute,
		maxBatchBytes:      128 << 20,
	}
}

// Validate names the first setting that is out of range, by its flag.
func (c *Config) Validate() error {
	switch {
	case c.DataDir == "":
		return errors.New("--data-dir is required: it names the directory in which this worker keeps its state")
	case c.Partitions < 1 || c.Partitions > 1024:
		return errors.New("--partitions must be between 1 and 1024")
	case c.MaxWorkerEdges < 1:
		return errors.New("--max-worker-edges must be at least 1")
	case c.MaxGraphs < 1:
		return errors.New("--max-graphs must be at least 1")
	case c.CommitInterval < time.Millisecond || c.CommitInterval > time.Minute:
		return errors.New("--commit-interval must be between 1ms and 1m")
	case c.SessionTimeout < 500*time.Millisecond:
		return errors.New("--session-timeout must be at least 500ms")
	case c.TransactionTimeout < time.Second:
		return errors.New("--transaction-timeout must be at least 1s")
	}
	if err := c.Engine.Validate(); err != nil {
		return err
	}
	_, err := input.NewDecoder(c.Input)
	return err
}
