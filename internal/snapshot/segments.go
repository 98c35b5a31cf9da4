package snapshot

import (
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
	if end := segment.Len(); end > s.start(len(s.ends)) {
		piece := len(s.ends)
		for piece > 0 && (end == sampling.SegmentSize || s.start(piece)-s.start(piece-1) <= 2*(end-s.start(piece))) {
			piece--
		}
		sink.Put(pieceKey(prefix, index, piece), segment.AppendPiece(newBlock(0), s.start(piece)))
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

func encodeDead(segment *sampling.Segment) []byte {
	bitmap := make([]byte, (segment.Len()+7)/8)
	for i := range segment.Len() {
		if !segment.Live(i) {
			bitmap[i/8] |= 1 << (i % 8)
		}
	}
	return append(newBlock(len(bitmap)), bitmap...)
}

func decodeDead(r *blockReader, segment *sampling.Segment) {
	bitmap := r.bytes(len(r.rest))
	for i := range min(segment.Len(), 8*len(bitmap)) {
		if bitmap[i/8]&(1<<(i%8)) != 0 {
			segment.Kill(i)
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

func (b *segmentBlocks) load(read BlockSource, prefix string, log *sampling.Log, valid func(sampling.Edge) bool) error {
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

func (s *storedSegment) load(read BlockSource, prefix string, index int, valid func(sampling.Edge) bool) (*sampling.Segment, error) {
	segment := &sampling.Segment{}
	var r *blockReader
	for piece := range s.ends {
		r = openBlock(read, pieceKey(prefix, index, piece))
		if r.version == 1 {
			readRows(r, segment)
		} else {
			r.require(segment.ReadPiece(r.bytes(len(r.rest))))
		}
		if err := r.close(); err != nil {
			return nil, err
		}
		s.ends[piece] = segment.Len()
	}
	if s.dead > 0 {
		r = openBlock(read, deadKey(prefix, index))
		decodeDead(r, segment)
	}
	for i := range segment.Len() {
		r.require(!segment.Live(i) || valid(segment.Edge(i)))
	}
	return segment, r.close()
}
