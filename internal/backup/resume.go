package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/event"
	"shoal/internal/kafka"
	"shoal/internal/wire"
)

// Resume says where a restored deployment goes on in its input. Empty means where the
// backup left off, which takes the very topics that it read. It may also be a time.
type Resume string

const (
	atStart Resume = "start"
	atEnd   Resume = "end"
	// atOffsets is for a copy of the input that has kept its offsets.
	atOffsets Resume = "offsets"
)

const resumeAdvice = "say where to go on with --resume start, end, a time such as 2026-03-01T12:00:00Z, or offsets for a copy that has the same ones"

// Type implements [pflag.Value].
func (*Resume) Type() string { return "place" }

func (r *Resume) String() string { return string(*r) }

// Set implements [pflag.Value].
func (r *Resume) Set(text string) error {
	*r = Resume(text)
	if _, isTime := r.time(); !isTime && *r != atStart && *r != atEnd && *r != atOffsets {
		return errors.New("want start, end, offsets, or a time such as 2026-03-01T12:00:00Z")
	}
	return nil
}

func (r Resume) time() (time.Time, bool) {
	at, err := time.Parse(time.RFC3339, string(r))
	return at, err == nil
}

// positions turns each owner's positions in the backup into those on the brokers.
func (r Resume) positions(ctx context.Context, client *kgo.Client, inputs []string, backedUp [][]wire.Position) ([][]wire.Position, error) {
	var existing []string
	for _, topic := range inputs {
		exists, err := kafka.Exists(ctx, client, topic)
		if err != nil {
			return nil, err
		}
		if exists {
			existing = append(existing, topic)
		}
	}
	starts, ends := wire.Offsets{}, wire.Offsets{}
	if len(existing) > 0 {
		var startErr, endErr error
		starts, startErr = kafka.StartOffsets(ctx, client, existing...)
		ends, endErr = kafka.StableOffsets(ctx, client, existing...)
		if err := errors.Join(startErr, endErr); err != nil {
			return nil, err
		}
	}
	if r == "" || r == atOffsets {
		return r.carryOver(inputs, backedUp, starts, ends)
	}
	offsets := ends
	if r == atStart {
		offsets = starts
	} else if at, isTime := r.time(); isTime && len(existing) > 0 {
		listed, err := kadm.NewClient(client).ListOffsetsAfterMilli(ctx, at.UnixMilli(), existing...)
		if err := cmp.Or(err, listed.Error()); err != nil {
			return nil, fmt.Errorf("find %s in the input: %w", r, err)
		}
		for partition, end := range ends {
			if found, ok := listed.Lookup(partition.Topic, partition.Partition); ok && found.Offset >= 0 {
				offsets[partition] = min(found.Offset, end)
			}
		}
	}
	var positions []wire.Position
	for partition, next := range offsets {
		positions = append(positions, wire.Position{TopicPartition: partition, Next: next, Time: event.NoTime})
	}
	return slices.Repeat([][]wire.Position{positions}, len(backedUp)), nil
}

// carryOver keeps the backup's offsets, if the input still holds them.
func (r Resume) carryOver(inputs []string, backedUp [][]wire.Position, starts, ends wire.Offsets) ([][]wire.Position, error) {
	carried, heard := make([][]wire.Position, len(backedUp)), false
	for owner, positions := range backedUp {
		// A recreated topic has left a position for each of its lives, the present one last.
		seen := map[string]bool{}
		for _, position := range slices.Backward(positions) {
			heard = true
			if !slices.Contains(inputs, position.Topic) || seen[position.String()] {
				continue
			}
			seen[position.String()] = true
			now, exists := ends.Find(position.Topic, position.Partition)
			switch {
			case !exists || r == "" && (now.ID != position.ID || now.ID == [16]byte{}):
				return nil, fmt.Errorf("these brokers do not have the %s that the backup had read: %s", position.TopicPartition, resumeAdvice)
			case position.Next < starts[now] || position.Next > ends[now]:
				return nil, fmt.Errorf("the backup goes on at offset %d of %s, which now holds %d to %d: %s",
					position.Next, now, starts[now], ends[now], resumeAdvice)
			}
			position.TopicPartition = now
			carried[owner] = append(carried[owner], position)
		}
	}
	if heard && len(slices.Concat(carried...)) == 0 {
		return nil, fmt.Errorf("the backup had read other topics than these: %s", resumeAdvice)
	}
	return carried, nil
}
