package main

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/generate"
	"shoal/topics"
)

// The generated stream, in events and events a second.
const (
	demoEvents = 240_000
	demoRate   = 40_000
	stayRate   = 1_500
	// stayWindow lets one planted layout give way to the next.
	stayWindow = 90 * time.Second
)

// fitToStream sets a budget that the generated stream outgrows, so that the
// threshold has to fall, and hides the merges that only build its communities up.
func (d *demo) fitToStream(given func(flag string) bool) {
	if !given("max-edges") {
		d.config.Engine.MaxEdges = demoEvents / 2
	}
	if !given("min-size") {
		d.minSize = 50
	}
	if d.stay && !given("window") {
		d.config.Engine.Window = stayWindow
	}
}

// sendStream sends a generated stream at a pace that can be watched. With
// --stay it goes on for ever, with new communities each time round.
func (d *demo) sendStream(ctx context.Context, client *kgo.Client, topic string) (string, error) {
	config := generate.DefaultConfig()
	config.Seed, config.Events, config.Vertices, config.Merges, config.Names = d.config.Engine.Seed, demoEvents, 4_000, 0.4, true
	rate := demoRate
	if d.stay {
		rate = stayRate
	}
	for ; ; config.Seed++ {
		stream, err := generate.New(config)
		if err == nil {
			err = sendPaced(ctx, client, topic, stream, rate)
		}
		if err != nil || !d.stay {
			return fmt.Sprintf("%d generated events, at %d a second", config.Events, rate), err
		}
	}
}

func sendPaced(ctx context.Context, client *kgo.Client, topic string, stream *generate.Stream, rate int) error {
	const batchesPerSecond = 25
	tick := time.NewTicker(time.Second / batchesPerSecond)
	defer tick.Stop()
	var batch []*kgo.Record
	encoder := stream.Encoder()
	for e := range stream.Events() {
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

// keepSmall bounds the memory of a broker that stays up. Every minute it drops
// the input, changes and state of ten minutes ago and older. The worker has the
// state in its store, and nothing here can take its place.
func keepSmall(ctx context.Context, broker *kfake.Cluster, client *kgo.Client, d *topics.Deployment) {
	const keptMinutes = 10
	var history []topics.Offsets
	for tick := time.Tick(time.Minute); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		ends, err := topics.StableOffsets(ctx, client, d.Name.Edges(), d.Name.Changes(), d.Name.State())
		if err != nil {
			continue
		}
		if history = append(history, ends); len(history) > keptMinutes {
			for origin, offset := range history[0] {
				_ = broker.DeleteRecords(origin.Topic, origin.Partition, offset) // the next minute tries again
			}
			history = history[1:]
		}
	}
}
