package snapshot

import (
	"math"
	"slices"
	"strconv"

	"shoal/cluster"
	"shoal/internal/flat"
)

// labelJournal stores each vertex's cluster as numbered blocks, the later
// overriding the earlier. Moves are scattered over all vertices, so pages would
// all be dirty at every commit. Instead a commit appends the labels that changed,
// and twice as many from a cursor that circles the vertices. When the cursor
// ends a lap, the blocks from before the lap say nothing new and are deleted.
type labelJournal struct {
	first, next int // the stored blocks
	lapStart    int // the block with which the lap began
	cursor      int
}

const (
	labelsPerBlock = 32 << 10
	minLapStride   = 512
)

func labelsKey(number int) string { return "l" + strconv.Itoa(number) }

func (j *labelJournal) save(sink BlockSink, vertices int, changed Changed) {
	if len(changed.Labels) == 0 {
		return
	}
	stride := max(minLapStride, 2*len(changed.Labels))
	if stride >= vertices {
		// A whole lap at once. Numbering starts again, so a small graph keeps one key.
		old := *j
		*j = labelJournal{}
		j.advance(sink, vertices, changed)
		deleteLabels(sink, max(old.first, j.next), old.next)
		j.lapStart, j.cursor = j.next, 0
		return
	}
	for part := range slices.Chunk(changed.Labels, labelsPerBlock) {
		j.put(sink, part, 0, changed)
	}
	if j.advance(sink, min(vertices, j.cursor+stride), changed); j.cursor >= vertices {
		deleteLabels(sink, j.first, j.lapStart)
		j.first, j.lapStart, j.cursor = j.lapStart, j.next, 0
	}
}

func deleteLabels(sink BlockSink, from, to int) {
	for number := from; number < to; number++ {
		sink.Delete(labelsKey(number))
	}
}

func (j *labelJournal) advance(sink BlockSink, to int, changed Changed) {
	for j.cursor < to {
		j.put(sink, nil, min(labelsPerBlock, to-j.cursor), changed)
	}
}

// put writes a block with the listed vertices' labels, then a run of them from the cursor on.
func (j *labelJournal) put(sink BlockSink, listed []cluster.Vertex, run int, changed Changed) {
	block := appendCount(newBlock(16+6*len(listed)+3*run), len(listed))
	for _, v := range listed {
		block = appendCount(appendCount(block, v), changed.ClusterOf(v))
	}
	block = appendCount(appendCount(block, j.cursor), run)
	for end := j.cursor + run; j.cursor < end; j.cursor++ {
		block = appendCount(block, changed.ClusterOf(cluster.Vertex(j.cursor)))
	}
	sink.Put(labelsKey(j.next), block)
	j.next++
}

func (j *labelJournal) appendListing(block []byte) []byte {
	return appendCount(appendCount(appendCount(appendCount(block, j.next), j.lapStart), j.first), j.cursor)
}

func (j *labelJournal) readListing(r *blockReader) {
	j.next = r.count(math.MaxInt)
	j.lapStart = r.count(j.next)
	j.first, j.cursor = r.count(j.lapStart), r.count(math.MaxInt32)
}

func (j *labelJournal) load(read BlockSource, names *flat.Strings, nextID cluster.ID) ([]cluster.ID, error) {
	labels := make([]cluster.ID, names.Len())
	for number := j.first; number < j.next; number++ {
		r := openBlock(read, labelsKey(number))
		readLabel := func(v int) {
			id := cluster.ID(r.uvarint())
			r.require(id < nextID)
			if v < names.Len() && names.At(v) != "" { // otherwise the vertex has left since
				labels[v] = id
			}
		}
		for range r.count(labelsPerBlock) {
			readLabel(r.count(math.MaxInt32))
		}
		start := r.count(math.MaxInt32)
		for i := range r.count(labelsPerBlock) {
			readLabel(start + i)
		}
		if err := r.close(); err != nil {
			return nil, err
		}
	}
	return labels, nil
}
