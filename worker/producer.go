package worker

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A producer flushes at either limit.
const (
	flushRecords = 16 << 10
	flushBytes   = 4 << 20
)

// producer sends records in order from memory that it reuses. After one has
// failed it sends no more.
type producer struct {
	client *kgo.Client
	// scratch holds keys and values until the next flush.
	scratch arena
	records []kgo.Record
	bytes   int
	// lastOffset is where the last record that was flushed landed.
	lastOffset int64

	mu  sync.Mutex
	err error
}

// add queues a record, whose bytes must stay as they are until the next flush.
func (p *producer) add(ctx context.Context, topic string, partition int32, key, value []byte) {
	p.addRecord(ctx, &kgo.Record{Topic: topic, Partition: partition, Key: key, Value: value})
}

func (p *producer) addRecord(ctx context.Context, record *kgo.Record) {
	p.records = append(p.records, *record)
	if p.bytes += len(record.Key) + len(record.Value); p.bytes >= flushBytes || len(p.records) >= flushRecords {
		_ = p.flush(ctx) // the caller's own flush returns the same error
	}
}

// flush returns once all records are acknowledged.
// The client itself would let a transaction commit without a failed record.
func (p *producer) flush(ctx context.Context) error {
	if p.failure() == nil && len(p.records) > 0 {
		now, promise := time.Now(), p.note
		for i := range p.records {
			p.records[i].Timestamp = now
			p.client.Produce(context.Background(), &p.records[i], promise)
		}
		p.fail(p.client.Flush(ctx))
	}
	if err := p.failure(); err != nil {
		// The client may still hold on to these.
		p.records, p.scratch, p.bytes = nil, nil, 0
		return err
	}
	if len(p.records) > 0 {
		p.lastOffset = p.records[len(p.records)-1].Offset
	}
	clear(p.records)
	p.records, p.scratch, p.bytes = p.records[:0], p.scratch[:0], 0
	return nil
}

func (p *producer) note(record *kgo.Record, err error) {
	if err != nil {
		p.fail(fmt.Errorf("write to %s: %w", record.Topic, err))
	}
}

func (p *producer) fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.err = err
	}
}

func (p *producer) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}
