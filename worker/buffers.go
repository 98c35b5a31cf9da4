package worker

// arena gives many small byte strings a few large allocations.
type arena []byte

// spare returns room to append one string to, before it is passed to keep.
func (a *arena) spare() []byte {
	const enough, largest = 256, 2 << 20
	if cap(*a)-len(*a) < enough {
		*a = make([]byte, 0, min(max(2*cap(*a), 4*enough), largest))
	}
	return (*a)[len(*a):]
}

// keep returns what was appended to spare, which later strings leave alone.
func (a *arena) keep(appended []byte) []byte {
	// If it did not fit, append has moved it elsewhere.
	if end := len(*a) + len(appended); end <= cap(*a) {
		*a = (*a)[:end]
	}
	return appended
}
