package main

import (
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"shoal/internal/demo"
	"shoal/worker"
)

func init() { commands = append(commands, newDemoCommand) }

func newDemoCommand() *cobra.Command {
	var logs logFlags
	d := &demo.Demo{Config: worker.DefaultConfig()}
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
			d.Out, d.Progress = cmd.OutOrStdout(), cmd.ErrOrStderr()
			d.Config.Log, err = logs.logger(d.Progress)
			if err != nil {
				return err
			}
			if len(args) > 0 {
				d.File = args[0]
			} else {
				d.FitToStream(cmd.Flags().Changed)
			}
			if !d.Stay && !cmd.Flags().Changed("listen") {
				d.Listen.Listen = "127.0.0.1:0" // a short run should not fail for a port in use
			}
			// A closed pipe must not end the process before it has cleaned up.
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGPIPE)
			defer stop()
			return unlessStopped(ctx, d.Run(ctx))
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&d.Stay, "stay", false, "keep the broker, the worker and the page up, and the generated stream flowing")
	flags.IntVar(&d.MinSize, "min-size", 3, "hide merges that move fewer vertices than this; 50 for the generated stream, or 20 with --stay")
	addListenFlags(flags, &d.Listen)
	addFileFlags(flags, &d.Reading)
	addEngineFlags(flags, &d.Config.Engine)
	addContentFlags(flags, &d.Config.Engine)
	addLogFlags(flags, &logs, "warn")
	return cmd
}
