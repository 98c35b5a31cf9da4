package kafka

import (
	"bytes"
	"context"
	"crypto/rand"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/wire"
)

// ReadSettings returns the settings that are in force.
func ReadSettings(ctx context.Context, client *kgo.Client, name wire.Name) (settings wire.Settings, _ error) {
	ends, err := EndOffsets(ctx, client, name.Thresholds())
	if err != nil {
		return settings, err
	}
	// These records are outside transactions, and an open one must not hide them.
	err = ScanBefore(ctx, client.Opts(), onlyPartition(ends, 0), func(record *kgo.Record) error {
		if !bytes.HasPrefix(record.Key, []byte(wire.SettingsKey+"/")) {
			return nil
		}
		return settings.Apply(record.Value)
	}, kgo.FetchIsolationLevel(kgo.ReadUncommitted()))
	return settings, err
}

// ProposeSettings writes a revision. It is in force unless another of that number came first.
func ProposeSettings(ctx context.Context, client *kgo.Client, name wire.Name, settings wire.Settings) error {
	return Produce(ctx, client, slices.Values([]wire.Record{
		{Topic: name.Thresholds(), Key: []byte(wire.SettingsKey + "/" + rand.Text()), Value: settings.Encode()},
	}))
}
