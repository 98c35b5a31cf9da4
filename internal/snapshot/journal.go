package snapshot

import (
	"math"
	"slices"
	"strconv"

	"shoal/cluster"
)

// journal stores an array as numbered blocks, the later overriding the earlier. Its
// changes are scattered, so pages would all be dirty at every commit. Instead a commit
// appends the entries that changed, and some more from a cursor that circles the array. When
// the cursor ends a lap, the blocks from before the lap say nothing new and are deleted.
type journal struct {
	first, next int // the stored blocks
	lapStart    int // the block with which the lap began
	cursor      int
}

// journalFormat is what differs between journals.
type journalFormat struct {
	prefix   string
	perBlock int
	// lapRate is how many entries the cursor copies for each that changed. More keeps fewer blocks in store.
	lapRate int
}

func (f journalFormat) key(number int) string { return f.prefix + strconv.Itoa(number) }

// journalWriter writes one commit's blocks.
type journalWriter struct {
	*journal
	journalFormat
	sink        BlockSink
	appendEntry func(block []byte, index cluster.Vertex) []byte
}

const minLapStride = 512

// save writes the changed entries of an array of the given length.
func (w journalWriter) save(length int, changed []cluster.Vertex) {
	if len(changed) == 0 && length > 0 {
		return
	}
	stride := max(minLapStride, w.lapRate*len(changed))
	if stride+len(changed) >= length {
		// A whole lap at once. Numbering starts again, so a small graph keeps one key.
		old := *w.journal
		*w.journal = journal{}
		w.advance(length)
		w.delete(max(old.first, w.next), old.next)
		w.lapStart, w.cursor = w.next, 0
		return
	}
	for part := range slices.Chunk(changed, w.perBlock) {
		w.put(part, 0)
	}
	w.advance(min(length, w.cursor+stride))
	if w.cursor >= length {
		w.delete(w.first, w.lapStart)
		w.first, w.lapStart, w.cursor = w.lapStart, w.next, 0
	}
}

func (w journalWriter) delete(from, to int) {
	for number := from; number < to; number++ {
		w.sink.Delete(w.key(number))
	}
}

func (w journalWriter) advance(to int) {
	for w.cursor < to {
		w.put(nil, min(w.perBlock, to-w.cursor))
	}
}

// put writes a block with the listed entries, then a run of them from the cursor on.
func (w journalWriter) put(listed []cluster.Vertex, run int) {
	block := appendCount(newBlock(16+6*len(listed)+3*run), len(listed))
	for _, index := range listed {
		block = w.appendEntry(appendCount(block, index), index)
	}
	block = appendCount(appendCount(block, w.cursor), run)
	for end := w.cursor + run; w.cursor < end; w.cursor++ {
		block = w.appendEntry(block, cluster.Vertex(w.cursor))
	}
	w.sink.Put(w.key(w.next), block)
	w.next++
}

func (j *journal) appendListing(block []byte) []byte {
	return appendCount(appendCount(appendCount(appendCount(block, j.next), j.lapStart), j.first), j.cursor)
}

func (j *journal) readListing(r *blockReader) {
	j.next = r.count(math.MaxInt)
	j.lapStart = r.count(j.next)
	j.first, j.cursor = r.count(j.lapStart), r.count(math.MaxInt32)
}

// load has readEntry read each stored entry, oldest first. An index may be past the array's end, if that has shrunk since.
func (j *journal) load(read BlockSource, format journalFormat, readEntry func(r *blockReader, index int)) error {
	for number := j.first; number < j.next; number++ {
		r := openBlock(read, format.key(number))
		for range r.count(format.perBlock) {
			readEntry(r, r.count(math.MaxInt32))
		}
		start := r.count(math.MaxInt32)
		for i := range r.count(format.perBlock) {
			readEntry(r, start+i)
		}
		if err := r.close(); err != nil {
			return err
		}
	}
	return nil
}
