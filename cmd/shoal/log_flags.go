package main

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"
	"golang.org/x/term"
)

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
