package flat

// Extend lengthens s with zero values to at least length. Whoever shortens s
// zeroes what is cut off.
func Extend[T any](s []T, length int) []T {
	if length <= cap(s) {
		return s[:max(length, len(s))]
	}
	grown := make([]T, length, max(length, cap(s)+cap(s)/2))
	copy(grown, s)
	return grown
}

// Reset returns a slice of the given length with no particular contents,
// reusing s if it is large enough.
func Reset[T any](s []T, length int) []T {
	if length <= cap(s) {
		return s[:length]
	}
	return make([]T, length, length+length/4)
}
