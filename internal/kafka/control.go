package kafka

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/wire"
)

// ReadControl reads the control topic as far as it is stable, waiting for no transaction.
func ReadControl(ctx context.Context, client *kgo.Client, name wire.Name) (*wire.Control, error) {
	ends, err := StableOffsets(ctx, client, name.Thresholds())
	if err != nil {
		return nil, err
	}
	control := wire.NewControl()
	return control, scanControl(ctx, client, ends, func(record *kgo.Record) error { return control.Apply(record.Offset, record.Key, record.Value) })
}

// errEnough ends a scan early.
var errEnough = errors.New("enough")

// scanControl stops at the end even inside a transaction. Owners share the
// control's one partition, so the stable offset may lie inside one.
func scanControl(ctx context.Context, client *kgo.Client, ends wire.Offsets, visit func(*kgo.Record) error, extra ...kgo.Opt) error {
	var end int64
	first := wire.Offsets{}
	for origin, offset := range ends {
		if origin.Partition == 0 {
			first[origin], end = offset, offset
		}
	}
	_, err := Scan(ctx, append(append([]kgo.Opt{}, client.Opts()...), extra...), first, func(record *kgo.Record) error {
		if err := visit(record); err != nil || record.Offset+1 < end {
			return err
		}
		return errEnough
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
