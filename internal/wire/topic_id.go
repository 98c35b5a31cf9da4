package wire

// SameTopic reports whether two partitions are of one topic, and not of a topic
// and its recreated namesake. A zero ID matches any: a topic that had none keeps
// its records when an upgrade of the brokers gives it one.
func (o TopicPartition) SameTopic(other TopicPartition) bool {
	return o.Topic == other.Topic && (o.ID == other.ID || !o.HasID() || !other.HasID())
}

// Same is [TopicPartition.SameTopic] for one partition.
func (o TopicPartition) Same(other TopicPartition) bool {
	return o.Partition == other.Partition && o.SameTopic(other)
}

// HasID reports whether the brokers had topic IDs when they named the partition.
func (o TopicPartition) HasID() bool { return o.ID != [16]byte{} }

// Of returns the offset of the [TopicPartition.Same] partition.
func (o Offsets) Of(partition TopicPartition) (offset int64, known bool) {
	if offset, known = o[partition]; known {
		return offset, true
	}
	for other, offset := range o {
		if other.Same(partition) {
			return offset, true
		}
	}
	return 0, false
}
