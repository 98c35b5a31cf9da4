// Command probe is the benchmark's Kafka client. It prints its figures as JSON.
//
//	probe load BROKERS TOPIC FILE        fill a new topic from JSON Lines or an edge list
//	probe consume BROKERS TOPIC COUNT    read and decode, and nothing else
//	probe latency BROKERS NAME FILE RATE send at RATE to a worker, and time its changes
//	probe drop BROKERS PREFIX            delete topics
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"
)

// patience ends a run that has gone wrong.
const patience = 20 * time.Minute

type figures map[string]float64

var actions = map[string]func(ctx context.Context, brokers string, args []string) (figures, error){
	"load":    load,
	"consume": consume,
	"drop":    drop,
	"latency": latency,
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "probe:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 3 || actions[args[0]] == nil {
		return errors.New("see 'go doc shoal/integration/bench/probe' for usage")
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	result, err := actions[args[0]](ctx, args[1], args[2:])
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
