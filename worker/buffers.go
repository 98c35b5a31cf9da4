package worker

import "iter"

// list grows without copying, which a backlog's millions of items would pay for dearly.
type list[T any] struct{ chunks [][]T }

func (l *list[T]) add(item T) {
	last := len(l.chunks) - 1
	if last < 0 || len(l.chunks[last]) == cap(l.chunks[last]) {
		l.chunks, last = append(l.chunks, make([]T, 0, 8<<min(len(l.chunks), 10))), last+1
	}
	l.chunks[last] = append(l.chunks[last], item)
}

func (l *list[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, chunk := range l.chunks {
			for _, item := range chunk {
				if !yield(item) {
					return
				}
			}
		}
	}
}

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
