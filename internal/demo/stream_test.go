package demo

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"shoal/internal/engine"
	"shoal/internal/event"
	"shoal/sampling"
)

// The stream is played in event time, with a step for each commit that a worker would make.
func TestDemoThatStaysKeepsMerging(t *testing.T) {
	t.Parallel()
	s, settings := stayScript, engine.DefaultSettings()
	settings.MaxEdges, settings.Window = s.maxEdges, s.window
	var now, lastMerge, longestWait time.Duration
	e := engine.New(settings, func(c *event.Change) {
		if c.Type == event.Merge && c.FromSize >= s.minSize {
			lastMerge = now
		}
	})
	sent := 0
	for round := range uint64(4) {
		stream, err := s.stream(settings.Seed + round)
		require.NoError(t, err)
		for generated := range stream.Events() {
			if sent == int(round+1)*(s.events-s.skipped) {
				break
			}
			now = time.Duration(sent) * time.Second / time.Duration(s.rate)
			ev := *generated
			ev.Time = now.Microseconds()
			ev.Stamp(sampling.Tagger{Seed: settings.Seed}, 0, int64(sent), 0)
			e.Apply([]event.Event{ev})
			if sent++; sent%(s.rate/10) == 0 {
				e.Step()
			}
			longestWait = max(longestWait, now-lastMerge)
		}
	}
	require.Less(t, longestWait, 10*time.Second)
}
