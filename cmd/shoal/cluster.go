package main

import (
	"errors"
	"math"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"shoal/internal/batch"
	"shoal/internal/engine"
)

func init() { commands = append(commands, newClusterCommand) }

func newClusterCommand() *cobra.Command {
	c := batch.Clustering{Job: batch.Job{Settings: engine.DefaultSettings()}}
	cmd := &cobra.Command{
		Use:   "cluster FILE",
		Short: "Cluster a file of edges, without Kafka",
		Long: `Runs a file through the same engine as a worker, in one pass, and prints each
vertex with its cluster. FILE may be - for standard input.`,
		Example: `  shoal cluster follows.csv > clusters.tsv
  shoal cluster messages.txt --columns src,dst,time --window 7d --changes changes.jsonl
  shoal cluster citations.tsv --content abstracts.tsv --clusters 6
  shoal generate | shoal cluster - --resolution auto`,
		Args: oneFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkClusterCount(cmd.Flags(), &c); err != nil {
				return err
			}
			if err := completeJob(cmd, &c.Job, args[0]); err != nil {
				return err
			}
			return c.Run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	addEngineFlags(flags, &c.Settings)
	addJobFlags(flags, &c.Job)
	flags.IntVar(&c.Settings.Step, "step", 0, "edges between updates (default: grows with the graph)")
	flags.StringVar(&c.Changes, "changes", "", "write the change events to `FILE` as JSON Lines")
	flags.IntVar(&c.Clusters, "clusters", 0, "ask for about `K` clusters; their size then has no cap unless one is given")
	flags.Var(&c.Format, "format", "of the output: tsv, csv or jsonl")
	return cmd
}

func checkClusterCount(flags *pflag.FlagSet, c *batch.Clustering) error {
	switch {
	case !flags.Changed("clusters"):
	case c.Clusters < 1:
		return errors.New("--clusters must be at least 1")
	case c.Changes != "" || c.Settings.Patent || flags.Changed("resolution"):
		return errors.New("--clusters chooses the resolution after the last edge, so it cannot go with --changes, --resolution or --method patent")
	case !flags.Changed("max-cluster-size"):
		c.Settings.MaxClusterSize = math.MaxInt32
	}
	return nil
}
