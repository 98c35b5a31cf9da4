package wire

// Lifecycle is the topic of births, merges, splits and deaths that have lasted.
func (n Name) Lifecycle() string { return string(n) + ".lifecycle" }

// Rings is the topic of coordinated groups.
func (n Name) Rings() string { return string(n) + ".rings" }
