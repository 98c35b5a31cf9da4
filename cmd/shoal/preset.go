package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"shoal/internal/input"
)

func init() { commands = append(commands, newPresetCommand) }

func newPresetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "preset [NAME]",
		Short: "List the built-in mappings, or print one to adapt",
		Example: `  shoal preset jetstream > mine.jq
  shoal check events.jsonl --map mine.jq`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: input.PresetNames(),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			text := strings.Join(input.PresetNames(), "\n") + "\n"
			if len(args) == 1 {
				if text, err = input.Preset(args[0]); err != nil {
					return err
				}
			}
			_, err = io.WriteString(cmd.OutOrStdout(), text)
			return err
		},
	}
}
