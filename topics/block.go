package topics

import (
	"math"

	"github.com/twmb/franz-go/pkg/kbin"

	"shoal/internal/event"
	"shoal/sampling"
)

// Block is a record of the sampled topic. It holds everything that one owner
// gets from the offsets From up to Next of one origin, which may be nothing.
type Block struct {
	// Mark is where the owner stands once it has applied the block.
	Mark
	From   int64
	events []byte
}

// An event is a byte of these flags and its Op, then the fields that it has.
const (
	opMask       = 3
	hasOffset    = 1 << 2 // it is the first from its Kafka record
	hasGraph     = 1 << 3 // its graph differs from the previous event's
	hasKey       = 1 << 4 // it has an ID
	hasWeight    = 1 << 5 // other than 1
	hasText      = 1 << 6
	continuesRun = 1 << 7 // graph, source, time and key are the previous event's
)

// BlockWriter gathers the events of one block. The zero value is ready.
type BlockWriter struct {
	events       []byte
	offset, time int64 // of the previous event
	graph        string
}

// Len returns the bytes gathered so far.
func (w *BlockWriter) Len() int { return len(w.events) }

// Add appends a stamped event from the record at offset. An event that
// Continues must follow another of its run, and its Text is not kept.
func (w *BlockWriter) Add(offset int64, e *event.Event) {
	start := len(w.events)
	dst, flags := append(w.events, 0), byte(e.Op)
	if e.Continues {
		flags |= continuesRun
	} else {
		if offset != w.offset {
			dst, flags = kbin.AppendVarlong(dst, offset-w.offset), flags|hasOffset
		}
		if e.Graph != w.graph {
			dst, flags = kbin.AppendVarintString(dst, e.Graph), flags|hasGraph
		}
		if e.Key != 0 {
			dst, flags = kbin.AppendInt64(dst, int64(e.Key)), flags|hasKey
		}
		if len(e.Text) > 0 {
			dst, flags = appendField(dst, e.Text), flags|hasText
		}
		dst = appendField(kbin.AppendVarlong(dst, e.Time-w.time), e.Src)
		w.offset, w.time, w.graph = offset, e.Time, e.Graph
	}
	if e.Weight != 1 {
		dst, flags = kbin.AppendUint32(dst, math.Float32bits(e.Weight)), flags|hasWeight
	}
	w.events = appendField(kbin.AppendUint32(dst, uint32(e.Tag)), e.Dst)
	w.events[start] = flags
}

func appendField(dst, field []byte) []byte {
	return append(kbin.AppendUvarint(dst, uint32(len(field))), field...)
}

func readField(r *kbin.Reader) []byte { return r.Span(int(r.Uvarint())) }

// Finish appends the block that covers from up to mark, and starts a new one.
func (w *BlockWriter) Finish(dst []byte, from int64, mark Mark) []byte {
	dst = kbin.AppendVarlong(mark.appendTo(append(dst, formatVersion)), from)
	dst = append(dst, w.events...)
	*w = BlockWriter{events: w.events[:0]}
	return dst
}

const blockRecord = "a record of the sampled topic"

// ParseBlock reads a block's head. The block borrows value.
func ParseBlock(value []byte) (Block, error) {
	r := &kbin.Reader{Src: value}
	if err := CheckVersion(blockRecord, int(r.Int8()), formatVersion); err != nil {
		return Block{}, err
	}
	block := Block{Mark: readMark(r), From: r.Varlong()}
	if block.events = r.Src; !r.Ok() || block.From > block.Next {
		return Block{}, Damaged(blockRecord)
	}
	return block, nil
}

// batchEvents is the length at which a batch ends, between two runs. It keeps
// a batch in the processor's cache.
const batchEvents = 2048

// BlockReader decodes blocks. The zero value is ready.
type BlockReader struct{ batch []event.Event }

// Read yields the events from records at offset from or later, in batches of
// one graph that cut no run. Both arguments are valid only during the call.
// The default graph's name is given as it was written, which may be empty.
func (br *BlockReader) Read(block *Block, from int64, yield func(graph []byte, batch []event.Event)) error {
	var (
		r      = &kbin.Reader{Src: block.events}
		batch  = br.batch[:0]
		e      event.Event
		offset int64
		graph  []byte
	)
	flush := func() {
		if len(batch) > 0 {
			yield(graph, batch)
			br.batch, batch = batch, batch[:0]
		}
	}
	for first := true; len(r.Src) > 0; first = false {
		flags := byte(r.Int8())
		e.Op, e.Continues, e.Text, e.Weight = event.Op(flags&opMask), flags&continuesRun != 0, nil, 1
		if !e.Continues {
			if flags&hasGraph != 0 || len(batch) >= batchEvents {
				flush()
			}
			if flags&hasOffset != 0 {
				offset += r.Varlong()
			}
			if flags&hasGraph != 0 {
				graph = r.VarintBytes()
			}
			readRunStart(r, flags, &e)
		}
		if flags&hasWeight != 0 {
			e.Weight = math.Float32frombits(r.Uint32())
		}
		e.Tag, e.Dst = sampling.Tag(r.Uint32()), readField(r)
		if !r.Ok() || first && e.Continues {
			return Damaged(blockRecord)
		}
		if offset >= from {
			batch = append(batch, e)
		}
	}
	flush()
	return nil
}

func readRunStart(r *kbin.Reader, flags byte, e *event.Event) {
	if e.Key = 0; flags&hasKey != 0 {
		e.Key = uint64(r.Int64())
	}
	if flags&hasText != 0 {
		e.Text = readField(r)
	}
	e.Time += r.Varlong()
	e.Src = readField(r)
}
