package kafka

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"strconv"

	"shoal/internal/wire"

	"github.com/twmb/franz-go/pkg/kgo"
)

// ReadMembers returns each vertex's cluster in a graph, as of one commit that
// is no older than the call.
func ReadMembers(ctx context.Context, client *kgo.Client, d *Deployment, graph string) (map[string]uint64, error) {
	topic := d.Name.Members()
	ends, err := EndOffsets(ctx, client, topic)
	if err != nil {
		return nil, err
	}
	partition := d.Partition(topic, graph)
	maps.DeleteFunc(ends, func(origin wire.TopicPartition, _ int64) bool { return origin.Partition != partition })
	members, prefix := map[string]uint64{}, []byte(graph+"/")
	_, err = Scan(ctx, client.Opts(), ends, func(record *kgo.Record) (err error) {
		vertex, ours := bytes.CutPrefix(record.Key, prefix)
		if ours && record.Value == nil {
			delete(members, string(vertex))
		} else if ours {
			if members[string(vertex)], err = clusterOf(record.Value); err != nil {
				return fmt.Errorf("offset %d of %s partition %d is not a member's record", record.Offset, topic, partition)
			}
		}
		return nil
	})
	return members, err
}

// clusterOf reads one field of what [Member.AppendJSON] wrote, ten times as fast
// as decoding it all. A quote inside a string is escaped, so the match is sure.
func clusterOf(value []byte) (uint64, error) {
	_, rest, _ := bytes.Cut(value, []byte(`,"cluster":`))
	digits, _, _ := bytes.Cut(rest, []byte{','})
	return strconv.ParseUint(string(digits), 10, 64)
}
