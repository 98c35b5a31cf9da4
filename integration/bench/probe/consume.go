package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/goccy/go-json"
	"github.com/twmb/franz-go/pkg/kgo"
)

// consume is the limit of any pipeline on franz-go: no group, state or output.
func consume(ctx context.Context, brokers string, args []string) (figures, error) {
	count, err := strconv.Atoi(args[1])
	if err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers), kgo.ConsumeTopics(args[0]))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	var edge struct {
		Src string `json:"src"`
		Dst string `json:"dst"`
	}
	for read := 0; read < count; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, err
		}
		for record := range fetches.RecordsAll() {
			if err := json.Unmarshal(record.Value, &edge); err != nil {
				return nil, fmt.Errorf("offset %d: %w", record.Offset, err)
			}
			read++
		}
	}
	return figures{}, nil
}
