package engine

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"shoal/internal/event"
	"shoal/internal/generate"
	"shoal/sampling"
)

var plantedSeeds = flag.Int("planted-seeds", 0, "measure lifecycle events on so many large planted streams of each kind")

// plantedRun is a generated stream of one event a second, and how it is clustered.
type plantedRun struct {
	config   generate.Config
	window   int // events
	maxEdges int
	// crashEvery is the events between commits, after each of which the engine is loaded anew.
	crashEvery int
}

func newPlantedRun(vertices, size int, seed uint64) plantedRun {
	c := generate.DefaultConfig()
	c.Seed, c.Vertices, c.CommunitySize, c.Events, c.Rate = seed, vertices, size, 120*vertices, 1
	c.Merges, c.Splits, c.Births, c.Deaths, c.Ramp = 0.25, 0.25, 0.15, 0.15, 0
	return plantedRun{config: c, window: 8 * vertices}
}

var plantedKinds = []struct {
	name   string
	adjust func(*plantedRun)
}{
	{"sudden", func(*plantedRun) {}},
	{"gradual", func(r *plantedRun) { r.config.Ramp = 0.15 }},
	{"one by one", func(r *plantedRun) { r.config.Ramp, r.config.OneByOne = 0.15, true }},
	{"hubs and turnover", func(r *plantedRun) { r.config.Ramp, r.config.Hubs, r.config.Turnover = 0.05, 0.05, 1.5 }},
	{"a quarter sampled", func(r *plantedRun) { r.maxEdges = r.window / 4 }},
	{"a quarter sampled, gradual", func(r *plantedRun) { r.maxEdges, r.config.Ramp = r.window/4, 0.15 }},
	{"restarted", func(r *plantedRun) { r.config.Ramp, r.crashEvery = 0.05, r.window/3 }},
}

func (r plantedRun) play(t *testing.T) (planted []generate.Planted, told []event.Lifecycle) {
	stream, err := generate.New(r.config)
	require.NoError(t, err)
	d := newDriver(t, func(s *Settings) {
		s.Window, s.Lifecycle.On = time.Duration(r.window)*time.Second, true
		if r.maxEdges > 0 {
			s.MaxEdges = r.maxEdges
		}
	})
	d.emit = nil
	for ev := range stream.Events() {
		ev.Stamp(sampling.Tagger{Seed: 1}, 0, d.sent, 0)
		d.Apply([]event.Event{*ev})
		d.sent++
		if r.crashEvery > 0 && int(d.sent)%r.crashEvery == 0 {
			told = append(told, d.Save(d).Lifecycle.Events...)
			d.open(func(key string) ([]byte, bool) { value, ok := d.blocks[key]; return value, ok })
			d.AdvanceTime(math.MaxInt64)
			d.emit = nil
		}
	}
	told = append(told, d.Save(d).Lifecycle.Events...)
	for i, l := range told {
		require.EqualValues(t, i+1, l.Seq)
	}
	return slices.Collect(stream.Planted), told
}

// tells reports whether an event is of a planted change's type, comes after
// its beginning, and has a side for each group, led mostly by members of that group.
func tells(l *event.Lifecycle, p *generate.Planted) bool {
	sides := l.After
	if l.Type == event.Merge || l.Type == event.Death {
		sides = l.Before
	}
	if l.Type != p.Type || len(sides) != len(p.Groups) || l.Time.Before(p.Begin) {
		return false
	}
	return !slices.ContainsFunc(p.Groups, func(group []string) bool {
		return !slices.ContainsFunc(sides, func(c event.Community) bool {
			strangers := slices.DeleteFunc(slices.Clone(c.Leading), func(name string) bool { return slices.Contains(group, name) })
			return 2*len(strangers) < len(c.Leading)
		})
	})
}

// plantedScore counts the changes that were planted after the start, and the events of the whole stream.
type plantedScore struct{ planted, once, told, right int }

// add demands an event within a window of the change's becoming clear, which it is when it is complete and the edges from before have expired.
func (s *plantedScore) add(t *testing.T, r plantedRun) {
	planted, told := r.play(t)
	right := make([]bool, len(told))
	for _, p := range planted {
		var times []time.Time
		for i := range told {
			if tells(&told[i], &p) {
				right[i], times = len(times) == 0, append(times, told[i].Time)
			}
		}
		once := len(times) == 1 && times[0].Sub(p.End) <= 2*time.Duration(r.window)*time.Second
		if !once {
			t.Logf("seed %d: %s of %d from window %.1f told at %v", r.config.Seed, p.Type, len(p.Groups[0]), float64(p.First)/float64(r.window), times)
		}
		if p.First > 0 {
			s.planted++
			s.once += count(once)
		}
	}
	for i, l := range told {
		s.told, s.right = s.told+1, s.right+count(right[i])
		if !right[i] {
			t.Logf("seed %d: not planted, in window %.1f: %s %v %v", r.config.Seed, l.Time.Sub(r.config.Start).Seconds()/float64(r.window), l.Type, l.Before, l.After)
		}
	}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (s plantedScore) String() string {
	return fmt.Sprintf("%d of %d planted changes told once and in time; %d of %d events planted", s.once, s.planted, s.right, s.told)
}

func TestPlantedChangesAreToldOnce(t *testing.T) {
	var all plantedScore
	for i, kind := range plantedKinds {
		t.Run(kind.name, func(t *testing.T) {
			var own plantedScore
			for seed := range max(1, *plantedSeeds) {
				run := newPlantedRun(800, 50, uint64(i+1))
				if *plantedSeeds > 0 {
					run = newPlantedRun(5000, 100, uint64(100*seed+i+1))
				}
				kind.adjust(&run)
				own.add(t, run)
			}
			t.Log(own)
			all = plantedScore{all.planted + own.planted, all.once + own.once, all.told + own.told, all.right + own.right}
		})
	}
	t.Log(all)
	require.GreaterOrEqual(t, float64(all.once), 0.95*float64(all.planted))
	require.GreaterOrEqual(t, float64(all.right), 0.95*float64(all.told))
}
