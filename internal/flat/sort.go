package flat

import (
	"cmp"
	"slices"
)

// Keyed is a value and the number to sort it by.
type Keyed[T any] struct {
	Key   uint32
	Value T
}

// Sorter orders lists by key, and keeps the order of equal keys. On the long
// lists of a large step it is several times quicker than comparing.
type Sorter[T any] struct{ spare []Keyed[T] }

const (
	radixBits = 10
	radixFrom = 64
)

// Sort returns the sorted list, and may keep the memory of the one that it was given.
func (s *Sorter[T]) Sort(list []Keyed[T]) []Keyed[T] {
	if len(list) < radixFrom {
		slices.SortStableFunc(list, func(a, b Keyed[T]) int { return cmp.Compare(a.Key, b.Key) })
		return list
	}
	var used uint32
	for i := range list {
		used |= list[i].Key
	}
	for shift := uint(0); used>>shift != 0; shift += radixBits {
		sorted := Reset(s.spare, len(list))
		scatter(sorted, list, shift%32)
		list, s.spare = sorted, list
	}
	return list
}

func scatter[T any](sorted, list []Keyed[T], shift uint) {
	var starts [1 << radixBits]uint32
	for i := range list {
		starts[list[i].Key>>shift%(1<<radixBits)]++
	}
	sum := uint32(0)
	for digit, count := range starts {
		starts[digit], sum = sum, sum+count
	}
	for i := range list {
		start := &starts[list[i].Key>>shift%(1<<radixBits)]
		sorted[*start] = list[i]
		*start++
	}
}
