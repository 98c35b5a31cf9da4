package wire

import "fmt"

// Origin is a partition of a topic. The ID tells a recreated topic from its
// predecessor; it is zero on brokers that have no topic IDs.
type Origin struct {
	Topic     string
	ID        [16]byte
	Partition int32
}

func (o Origin) String() string { return fmt.Sprintf("%s partition %d", o.Topic, o.Partition) }

// Offsets holds one offset for each partition of some topics.
type Offsets map[Origin]int64
