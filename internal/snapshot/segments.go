package snapshot

import (
	"encoding/binary"
	"math"
	"strconv"

	"shoal/sampling"
)

// segmentBlocks is what is stored of a log, by segment index.
//
// A full segment is one block. The one being filled is a few pieces, each over
// twice as long as the next: a commit adds its edges as a piece and folds in
// the short ones before it. Deaths go in a bitmap of their own, so that a segment
// is not rewritten for them and a risen threshold revives nothing.
type segmentBlocks []storedSegment

type storedSegment struct {
	serial uint64
	ends   []int // where each piece ends; none if the index is vacant
	dead   int
}

// maxPieces follows from halving sampling.SegmentSize.
const maxPieces = 13

func pieceKey(prefix string, index, piece int) string {
	return prefix + strconv.Itoa(index) + "." + strconv.Itoa(piece)
}

func deadKey(prefix string, index int) string { return prefix + strconv.Itoa(index) + ".dead" }

func (b *segmentBlocks) save(sink BlockSink, prefix string, log *sampling.Log) {
	for index, segment := range log.Segments() {
		if index == len(*b) {
			*b = append(*b, storedSegment{})
		}
		stored := &(*b)[index]
		pieces, hadDead := len(stored.ends), stored.dead > 0
		if segment == nil {
			*stored = storedSegment{}
		} else {
			stored.update(sink, prefix, index, segment)
		}
		for piece := len(stored.ends); piece < pieces; piece++ {
			sink.Delete(pieceKey(prefix, index, piece))
		}
		if hadDead && stored.dead == 0 {
			sink.Delete(deadKey(prefix, index))
		}
	}
}

func (s *storedSegment) update(sink BlockSink, prefix string, index int, segment *sampling.Segment) {
	if s.serial != segment.Serial {
		*s = storedSegment{serial: segment.Serial}
	}
	if end := len(segment.Edges); end > s.start(len(s.ends)) {
		piece := len(s.ends)
		for piece > 0 && (end == sampling.SegmentSize || s.start(piece)-s.start(piece-1) <= 2*(end-s.start(piece))) {
			piece--
		}
		sink.Put(pieceKey(prefix, index, piece), encodePiece(segment, s.start(piece)))
		s.ends = append(s.ends[:piece], end)
	}
	if s.dead != segment.Dead {
		s.dead = segment.Dead
		sink.Put(deadKey(prefix, index), encodeDead(segment))
	}
}

func (s *storedSegment) start(piece int) int {
	if piece == 0 {
		return 0
	}
	return s.ends[piece-1]
}

// Columns that a piece may leave out.
const (
	hasWeights = 1 << iota
	hasKeys
)

func encodePiece(segment *sampling.Segment, start int) []byte {
	edges, columns := segment.Edges[start:], 0
	if len(segment.Keys) > start {
		columns |= hasKeys
	}
	for i := range edges {
		if edges[i].Live() && edges[i].Weight != 1 {
			columns |= hasWeights
		}
	}
	block := appendCount(appendCount(newBlock(16+13*len(edges)), len(edges)), columns)
	var time int64
	for i := range edges {
		e := &edges[i]
		block = binary.AppendVarint(appendCount(appendCount(block, e.Src), e.Dst), e.Time-time)
		block, time = binary.LittleEndian.AppendUint32(block, uint32(e.Tag)), e.Time
		if columns&hasWeights != 0 {
			block = binary.LittleEndian.AppendUint32(block, math.Float32bits(e.Weight))
		}
		if columns&hasKeys != 0 {
			block = binary.LittleEndian.AppendUint64(block, segment.Key(start+i))
		}
	}
	return block
}

func decodePiece(r *blockReader, segment *sampling.Segment) {
	count, columns := r.count(sampling.SegmentSize-len(segment.Edges)), r.count(hasWeights|hasKeys)
	if segment.Edges == nil {
		segment.Edges = make([]sampling.Edge, 0, count)
	}
	if columns&hasKeys != 0 {
		segment.Keys = append(segment.Keys, make([]uint64, len(segment.Edges)+count-len(segment.Keys))...)
	}
	e := sampling.Edge{Weight: 1}
	for range count {
		e.Src, e.Dst = uint32(r.count(math.MaxInt32)), uint32(r.count(math.MaxInt32))
		e.Time += r.varint()
		e.Tag = sampling.Tag(r.uint32())
		if columns&hasWeights != 0 {
			e.Weight = math.Float32frombits(r.uint32())
			r.require(e.Weight >= 0 && e.Weight <= math.MaxFloat32)
		}
		if columns&hasKeys != 0 {
			segment.Keys[len(segment.Edges)] = r.uint64()
		}
		segment.Edges = append(segment.Edges, e)
	}
	r.require(count > 0)
}

func encodeDead(segment *sampling.Segment) []byte {
	bitmap := make([]byte, (len(segment.Edges)+7)/8)
	for i := range segment.Edges {
		if !segment.Edges[i].Live() {
			bitmap[i/8] |= 1 << (i % 8)
		}
	}
	return append(newBlock(len(bitmap)), bitmap...)
}

func decodeDead(r *blockReader, segment *sampling.Segment) {
	bitmap := r.bytes(len(r.rest))
	for i := range min(len(segment.Edges), 8*len(bitmap)) {
		if bitmap[i/8]&(1<<(i%8)) != 0 {
			segment.Edges[i] = sampling.Edge{Time: segment.Edges[i].Time}
		}
	}
}

// appendListing writes a byte per segment: twice its pieces, plus 1 if it has dead edges.
func (b segmentBlocks) appendListing(block []byte) []byte {
	block = appendCount(block, len(b))
	for _, s := range b {
		block = appendCount(block, 2*len(s.ends)+min(s.dead, 1))
	}
	return block
}

// readListing leaves the counts to be filled in by load.
func (b *segmentBlocks) readListing(r *blockReader) {
	*b = make(segmentBlocks, r.count(min(len(r.rest), math.MaxUint32/sampling.SegmentSize)))
	for i := range *b {
		entry := r.count(2*maxPieces + 1)
		(*b)[i] = storedSegment{ends: make([]int, entry/2), dead: entry % 2}
	}
}

func (b *segmentBlocks) load(read BlockSource, prefix string, log *sampling.Log, valid func(*sampling.Edge) bool) error {
	for index := range *b {
		stored := &(*b)[index]
		if len(stored.ends) == 0 {
			continue
		}
		segment, err := stored.load(read, prefix, index, valid)
		if err != nil {
			return err
		}
		log.Restore(index, segment)
		stored.serial, stored.dead = segment.Serial, segment.Dead
	}
	*b = (*b)[:len(log.Segments())]
	return nil
}

func (s *storedSegment) load(read BlockSource, prefix string, index int, valid func(*sampling.Edge) bool) (*sampling.Segment, error) {
	segment := &sampling.Segment{}
	var r *blockReader
	for piece := range s.ends {
		r = openBlock(read, pieceKey(prefix, index, piece))
		decodePiece(r, segment)
		if err := r.close(); err != nil {
			return nil, err
		}
		s.ends[piece] = len(segment.Edges)
	}
	if s.dead > 0 {
		r = openBlock(read, deadKey(prefix, index))
		decodeDead(r, segment)
	}
	for i := range segment.Edges {
		r.require(!segment.Edges[i].Live() || valid(&segment.Edges[i]))
	}
	return segment, r.close()
}
