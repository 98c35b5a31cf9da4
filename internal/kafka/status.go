package kafka

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"shoal/internal/wire"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Status is a deployment as of its last commits.
type Status struct {
	// Lag is the number of input offsets that have not reached committed
	// output. It is at least 1 while any work or transaction is unfinished.
	Lag    int64              `json:"lag"`
	Graphs []wire.GraphStatus `json:"graphs"`
}

// ReadStatus asks the brokers, and needs no worker to be running.
func ReadStatus(ctx context.Context, client *kgo.Client, d *Deployment) (*Status, error) {
	board, err := ReadControl(ctx, client, d.Name)
	if err != nil {
		return nil, err
	}
	inputs := board.Inputs()
	if len(inputs) == 0 {
		inputs = d.Inputs
	}
	starts, err := StartOffsets(ctx, client, inputs...)
	if err != nil {
		return nil, err
	}
	ends, err := EndOffsets(ctx, client, inputs...)
	if err != nil {
		return nil, err
	}
	status := &Status{Lag: board.Lag(d.Owners(), starts, ends), Graphs: make([]wire.GraphStatus, 0, len(board.Graphs))}
	status.Graphs = slices.AppendSeq(status.Graphs, maps.Values(board.Graphs))
	slices.SortFunc(status.Graphs, func(a, b wire.GraphStatus) int { return cmp.Compare(a.Name, b.Name) })
	if status.Lag > 0 {
		return status, nil
	}
	// A commit's markers reach its partitions one by one.
	settled, err := settled(ctx, client, d.Name.Changes(), d.Name.Merges(), d.Name.Members())
	if !settled {
		status.Lag = 1
	}
	return status, err
}

func settled(ctx context.Context, client *kgo.Client, topics ...string) (bool, error) {
	ends, err := EndOffsets(ctx, client, topics...)
	if err != nil {
		return false, err
	}
	stable, err := StableOffsets(ctx, client, topics...)
	return maps.Equal(ends, stable), err
}
