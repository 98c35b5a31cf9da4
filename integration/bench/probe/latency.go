package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// Every tick sends its share of the file and one marker: an edge between two
	// new vertices, which must come back as a join.
	tick = 10 * time.Millisecond
)

var markerName = regexp.MustCompile(`"marker-(\d+)"`)

// latency counts from when a marker was due, not from when it was sent, so that
// a producer that falls behind hides nothing.
func latency(ctx context.Context, brokers string, args []string) (figures, error) {
	name, path := args[0], args[1]
	rate, err := strconv.Atoi(args[2])
	if err != nil {
		return nil, err
	}
	edges, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers), kgo.DefaultProduceTopic(name+".edges"),
		kgo.ConsumeTopics(name+".changes"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return nil, err
	}
	defer client.Close()

	if err := greet(ctx, client); err != nil {
		return nil, err
	}
	perTick, events := rate/int(time.Second/tick), bytes.Count(edges, []byte("\n"))
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	began := time.Now()
	go sendSteadily(ctx, client, edges, perTick, began, fail)
	delays, err := awaitMarkers(ctx, client, (events+perTick-1)/perTick, began)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", err, context.Cause(ctx))
	}
	return figures{
		"events": float64(events), "seconds": time.Since(began).Seconds(),
		"p50": quantileMillis(delays, 0.5), "p99": quantileMillis(delays, 0.99), "max": quantileMillis(delays, 1),
	}, nil
}

// greet sends one edge through, so that the clock starts with every connection made.
func greet(ctx context.Context, client *kgo.Client) error {
	if err := client.ProduceSync(ctx, edgeRecord([]byte("hello\tworld"))).FirstErr(); err != nil {
		return err
	}
	return client.PollFetches(ctx).Err()
}

func due(began time.Time, marker int) time.Time { return began.Add(time.Duration(marker) * tick) }

func sendSteadily(ctx context.Context, client *kgo.Client, edges []byte, perTick int, began time.Time, fail func(error)) {
	check := func(_ *kgo.Record, err error) {
		if err != nil {
			fail(err)
		}
	}
	sent := 0
	for line := range bytes.Lines(edges) {
		if marker := sent / perTick; sent%perTick == 0 {
			time.Sleep(time.Until(due(began, marker)))
			client.Produce(ctx, markerRecord(marker), check)
		}
		client.Produce(ctx, edgeRecord(line), check)
		sent++
	}
}

func markerRecord(marker int) *kgo.Record {
	return &kgo.Record{Value: fmt.Appendf(nil, `{"src":"marker-%d","dst":"mate-%[1]d"}`, marker)}
}

// awaitMarkers returns each marker's delay, once all have come back.
func awaitMarkers(ctx context.Context, client *kgo.Client, count int, began time.Time) ([]time.Duration, error) {
	delays := make([]time.Duration, count)
	for missing := count; missing > 0; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("%d markers are missing: %w", missing, err)
		}
		now := time.Now()
		for record := range fetches.RecordsAll() {
			for _, match := range markerName.FindAllSubmatch(record.Value, -1) {
				if marker, _ := strconv.Atoi(string(match[1])); delays[marker] == 0 {
					delays[marker] = now.Sub(due(began, marker))
					missing--
				}
			}
		}
	}
	return delays, nil
}

func quantileMillis(delays []time.Duration, quantile float64) float64 {
	sorted := slices.Sorted(slices.Values(delays))
	return 1000 * sorted[int(quantile*float64(len(sorted)-1))].Seconds()
}
