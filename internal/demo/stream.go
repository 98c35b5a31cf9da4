package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/generate"
	"shoal/internal/kafka"
	"shoal/internal/retry"
	"shoal/internal/wire"
)

// script is a generated stream, with settings under which it is worth watching.
type script struct {
	events, vertices, communitySize int
	merges                          float64 // the share of communities that grow together
	// skipped events at the stream's end, where nothing merges any more, are not sent.
	skipped int
	rate    int // events a second
	// maxEdges is a budget that the stream outgrows, so that the threshold has to fall.
	maxEdges int
	// minSize hides the merges that only build communities up.
	minSize int
	window  time.Duration
}

var (
	shortScript = script{events: 240_000, vertices: 4_000, communitySize: 100, merges: 0.4, rate: 40_000, maxEdges: 120_000, minSize: 50}
	// stayScript is played over and over. Its window lets one layout give way to the next.
	stayScript = script{events: 60_000, skipped: 14_000, vertices: 2_000, communitySize: 50, merges: 0.9, rate: 2_000,
		maxEdges: 20_000, minSize: 20, window: 12 * time.Second}
)

func (s script) stream(seed uint64) (*generate.Stream, error) {
	config := generate.DefaultConfig()
	config.Seed, config.Names = seed, true
	config.Events, config.Vertices, config.CommunitySize, config.Merges = s.events, s.vertices, s.communitySize, s.merges
	return generate.New(config)
}

func (d *Demo) script() script {
	if d.Stay {
		return stayScript
	}
	return shortScript
}

// FitToStream chooses, for the flags that were not given, the values that suit the generated stream.
func (d *Demo) FitToStream(given func(flag string) bool) {
	s := d.script()
	if !given("max-edges") {
		d.Config.Engine.MaxEdges = s.maxEdges
	}
	if !given("min-size") {
		d.MinSize = s.minSize
	}
	if !given("window") {
		d.Config.Engine.Window = s.window
	}
}

// sendStream sends a generated stream at a pace that can be watched. With
// --stay it goes on for ever, with new communities each time round.
func (d *Demo) sendStream(ctx context.Context, client *kgo.Client, topic string) (string, error) {
	s := d.script()
	for seed := d.Config.Engine.Seed; ; seed++ {
		stream, err := s.stream(seed)
		if err == nil {
			err = sendPaced(ctx, client, topic, stream, s.events-s.skipped, s.rate)
		}
		if err != nil || !d.Stay {
			return fmt.Sprintf("%d generated events, at %d a second", s.events-s.skipped, s.rate), err
		}
	}
}

func sendPaced(ctx context.Context, client *kgo.Client, topic string, stream *generate.Stream, events, rate int) error {
	const batchesPerSecond = 25
	tick := time.NewTicker(time.Second / batchesPerSecond)
	defer tick.Stop()
	var batch []*kgo.Record
	encoder := stream.Encoder()
	for e := range stream.Events() {
		events--
		if events < 0 {
			break
		}
		batch = append(batch, &kgo.Record{Topic: topic, Key: []byte(string(e.Src)), Value: encoder.AppendJSON(nil, e)})
		if len(batch) < rate/batchesPerSecond {
			continue
		}
		if err := client.ProduceSync(ctx, batch...).FirstErr(); err != nil {
			return err
		}
		batch = nil
		<-tick.C
	}
	return client.ProduceSync(ctx, batch...).FirstErr()
}

// deleteOldRecords bounds the memory of a broker that stays up. Every minute it drops
// the input, changes and state of ten minutes ago and older. The worker has the
// state in its store, and no other worker will need to restore it.
func deleteOldRecords(ctx context.Context, broker *kfake.Cluster, client *kgo.Client, name wire.Name) {
	const keptMinutes = 10
	var history []wire.Offsets
	for retry.Sleep(ctx, time.Minute) == nil {
		ends, err := kafka.StableOffsets(ctx, client, name.Edges(), name.Changes(), name.State())
		if err != nil {
			continue
		}
		history = append(history, ends)
		if len(history) > keptMinutes {
			for tp, offset := range history[0] {
				_ = broker.DeleteRecords(tp.Topic, tp.Partition, offset) // the next minute tries again
			}
			history = history[1:]
		}
	}
}
