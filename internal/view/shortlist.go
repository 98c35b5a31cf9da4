package view

import "slices"

// shortlist keeps the first few of many items in an order, in linear time.
type shortlist[T any] struct {
	limit   int
	compare func(a, b T) int
	items   []T
	cut     bool // items[limit-1] is the one to beat
}

func newShortlist[T any](limit int, compare func(a, b T) int) *shortlist[T] {
	return &shortlist[T]{limit: limit, compare: compare, items: []T{}}
}

func (s *shortlist[T]) offer(item T) {
	if s.cut && s.compare(item, s.items[s.limit-1]) >= 0 {
		return
	}
	s.items = append(s.items, item)
	if len(s.items) == 2*s.limit {
		s.items, s.cut = s.sorted(), true
	}
}

func (s *shortlist[T]) sorted() []T {
	slices.SortFunc(s.items, s.compare)
	return s.items[:min(len(s.items), s.limit)]
}
