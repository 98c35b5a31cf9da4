package flat

import "unsafe"

// hugePage is the size from which an array is worth backing with huge pages.
const hugePage = 2 << 20

// Make returns a zeroed slice that will be read in random order. A large one
// asks for huge pages, without which most such reads also miss the TLB.
func Make[T any](length int) []T {
	s := make([]T, length)
	if size := length * int(unsafe.Sizeof(s[0])); size >= hugePage {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size))
	}
	return s
}

// Extend lengthens s with zero values to at least length.
func Extend[T any](s []T, length int) []T {
	if length <= cap(s) {
		return s[:max(length, len(s))]
	}
	grown := Make[T](max(length, cap(s)+cap(s)/2))
	copy(grown, s)
	return grown[:length]
}

// Reset returns a slice of the given length with no particular contents,
// reusing s if it is large enough.
func Reset[T any](s []T, length int) []T {
	if length <= cap(s) {
		return s[:length]
	}
	return make([]T, length, length+length/4)
}
