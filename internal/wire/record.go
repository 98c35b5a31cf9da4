package wire

import "time"

// Record is a Kafka record, as the sampler's and the owner's state machines see it.
type Record struct {
	Topic      string
	Partition  int32
	Offset     int64 // of one that was fetched
	Key, Value []byte
	Headers    []Header
}

// Header is one of a record's headers.
type Header struct {
	Key   string
	Value []byte
}

// ReportInterval is the longest that a busy sampler leaves an owner without a block.
func ReportInterval(commitInterval time.Duration) time.Duration {
	return max(commitInterval, min(10*commitInterval, time.Second))
}

// dropVersion leads a request to drop a graph. It is no block's version, so a
// release that does not know such requests stops at one.
const dropVersion = 0xD0

// DropRequest returns the value that, in the sampled topic, has a graph's owner drop it.
func DropRequest(graph string) []byte { return append([]byte{dropVersion}, graph...) }

// ParseDrop undoes [DropRequest], and reports whether the value is one.
func ParseDrop(value []byte) (graph string, ok bool) {
	if len(value) < 2 || value[0] != dropVersion {
		return "", false
	}
	return string(value[1:]), true
}

// HeaderDeployment is on every record of the output topics. Its value, the deployment's
// ID, changes with a reset or a restore, after which seq may repeat.
const HeaderDeployment = "shoal-deployment"
