package topics

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Status is a deployment as of its last commits.
type Status struct {
	// Lag is the number of input offsets that have not reached committed
	// output. It is at least 1 while any work or transaction is unfinished.
	Lag    int64         `json:"lag"`
	Graphs []GraphStatus `json:"graphs"`
}

// ReadStatus asks the brokers, and needs no worker to be running.
func ReadStatus(ctx context.Context, client *kgo.Client, d *Deployment) (*Status, error) {
	board, err := ReadBoard(ctx, client, d.Name)
	if err != nil {
		return nil, err
	}
	inputs := board.inputs()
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
	status := &Status{Lag: board.Lag(d.Owners(), starts, ends), Graphs: make([]GraphStatus, 0, len(board.Graphs))}
	status.Graphs = slices.AppendSeq(status.Graphs, maps.Values(board.Graphs))
	slices.SortFunc(status.Graphs, func(a, b GraphStatus) int { return cmp.Compare(a.Name, b.Name) })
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

func (b *Board) inputs() (inputs []string) {
	for _, progress := range b.Owners {
		inputs = append(inputs, progress.Inputs...)
	}
	slices.Sort(inputs)
	return slices.Compact(inputs)
}

// Lag counts the input offsets that some owner has not applied. With none, it
// is 1 if an owner is busy.
func (b *Board) Lag(owners int32, starts, ends Offsets) (lag int64) {
	applied := b.Applied(owners)
	for origin, end := range ends {
		next, known := applied[origin]
		if !known {
			next = starts[origin]
		}
		lag += max(0, end-next)
	}
	for _, progress := range b.Owners {
		if progress.Busy {
			lag = max(lag, 1)
		}
	}
	return lag
}
