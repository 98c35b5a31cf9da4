package snapshot

import (
	"strconv"
)

// longBlockBytes keeps a block well within a Kafka record.
const longBlockBytes = 256 << 10

// long is a value of any length, stored in as many blocks as it takes. It counts those in store.
type long int

func longKey(key string, part int) string { return key + "." + strconv.Itoa(part) }

// put replaces the value. Each block begins by saying whether another follows.
func (l *long) put(sink BlockSink, key string, value []byte) {
	old := *l
	for *l = 0; *l == 0 || len(value) > 0; *l++ {
		size := min(len(value), longBlockBytes)
		sink.Put(longKey(key, int(*l)), append(appendBool(newBlock(1+size), size < len(value)), value[:size]...))
		value = value[size:]
	}
	for part := *l; part < old; part++ {
		sink.Delete(longKey(key, int(part)))
	}
}

func (l long) delete(sink BlockSink, key string) {
	for part := range l {
		sink.Delete(longKey(key, int(part)))
	}
}

// open returns a reader of the whole value.
func (l *long) open(read BlockSource, key string) *blockReader {
	whole := &blockReader{key: key, version: graphVersion}
	for more := true; more; *l++ {
		r := openBlock(read, longKey(key, int(*l)))
		more = r.count(1) == 1
		if r.err != nil {
			return r
		}
		whole.rest = append(whole.rest, r.rest...)
	}
	return whole
}
