package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/event"
	"shoal/internal/input"
	"shoal/internal/kafka"
	"shoal/internal/output"
)

func init() { commands = append(commands, newExportCommand) }

func newExportCommand() *cobra.Command {
	var (
		brokers kafkaFlags
		graph   string
		format  output.Format
	)
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print each vertex's cluster, from the brokers",
		Long: `Export prints one graph's membership as of its last commit, by cluster. It needs
no running worker, and does not wait for input that is still on its way: 'shoal
status --wait' does.`,
		Example: `  shoal export --brokers localhost:9092 > members.tsv
  shoal export --graph eu --format csv > eu.csv`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			if graph != "" {
				if err := input.CheckGraph(graph); err != nil {
					return fmt.Errorf("--graph: %w", err)
				}
			}
			return brokers.withDeployment(ctx, func(client *kgo.Client, d *kafka.Deployment) error {
				control, err := kafka.ReadControl(ctx, client, d.Name)
				if err != nil {
					return err
				}
				known := slices.Sorted(maps.Keys(control.Graphs))
				chosen := cmp.Or(graph, event.DefaultGraph)
				if graph == "" && len(known) == 1 {
					chosen = known[0]
				}
				members, err := kafka.ReadMembers(ctx, client, d, chosen)
				if err != nil {
					return err
				}
				if len(members) == 0 && !slices.Contains(known, chosen) && len(known) > 0 {
					return fmt.Errorf("there is no graph %q: choose one with --graph, such as %s", chosen, strings.Join(known[:min(len(known), 5)], ", "))
				}
				if graph == "" && len(known) > 1 {
					fmt.Fprintf(cmd.ErrOrStderr(), "exporting the graph %q, of %d; --graph chooses another\n", chosen, len(known))
				}
				return writeByCluster(cmd.OutOrStdout(), format, members)
			})
		},
	}
	addKafkaFlags(cmd.Flags(), &brokers)
	cmd.Flags().StringVar(&graph, "graph", "", "the graph's `name` (default: the only one, or \"default\")")
	cmd.Flags().Var(&format, "format", "tsv, csv or jsonl")
	return cmd
}

func writeByCluster(out io.Writer, format output.Format, members map[string]uint64) error {
	byCluster := map[uint64][]string{}
	for vertex, cluster := range members {
		byCluster[cluster] = append(byCluster[cluster], vertex)
	}
	rows := output.NewMembers(out, format)
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		slices.Sort(byCluster[cluster])
		for _, vertex := range byCluster[cluster] {
			if err := rows.Write(vertex, cluster); err != nil {
				return err
			}
		}
	}
	return rows.Flush()
}
