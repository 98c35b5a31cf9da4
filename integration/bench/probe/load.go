package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const inputPartitions = 6

// load creates a topic and fills it from a file.
func load(ctx context.Context, brokers string, args []string) (figures, error) {
	topic, path := args[0], args[1]
	edges, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers), kgo.DefaultProduceTopic(topic), kgo.MaxBufferedRecords(200_000))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	forever := map[string]*string{"retention.ms": new("-1")}
	if _, err := kadm.NewClient(client).CreateTopic(ctx, inputPartitions, 1, forever, topic); err != nil {
		return nil, err
	}
	count, failure := 0, kgo.AbortingFirstErrPromise(client)
	for line := range bytes.Lines(edges) {
		client.Produce(ctx, edgeRecord(line), failure.Promise())
		count++
	}
	return figures{"events": float64(count)}, failure.Err()
}

// edgeRecord takes a JSON object as it is, and makes one of two tab-separated numbers.
func edgeRecord(line []byte) *kgo.Record {
	if line = bytes.TrimSpace(line); bytes.HasPrefix(line, []byte("{")) {
		return &kgo.Record{Value: line}
	}
	src, dst, _ := bytes.Cut(line, []byte("\t"))
	return &kgo.Record{Key: src, Value: fmt.Appendf(nil, `{"src":"%s","dst":"%s"}`, src, dst)}
}

func drop(ctx context.Context, brokers string, args []string) (figures, error) {
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(brokers))
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	topics, err := admin.ListTopics(ctx)
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(topics.Names(), func(name string) bool { return !strings.HasPrefix(name, args[0]) })
	deleted, err := admin.DeleteTopics(ctx, names...)
	if err != nil {
		return nil, err
	}
	return figures{}, deleted.Error()
}
