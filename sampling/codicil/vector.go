package codicil

import (
	"cmp"
	"math"
	"slices"
)

// Vector is a sparse vector in order of key: a vertex's terms, or its neighbours.
type Vector []Entry

// Entry is one coordinate of a Vector. Its weight is positive.
type Entry struct {
	Key    uint32
	Weight float32
}

func (v Vector) sort() {
	slices.SortFunc(v, func(a, b Entry) int { return cmp.Compare(a.Key, b.Key) })
}

// seek returns the index of the first entry whose key is not below key.
func (v Vector) seek(key uint32) int {
	low, high := 0, len(v)
	for low < high {
		if middle := (low + high) / 2; v[middle].Key < key {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// at returns the weight of key, or 0.
func (v Vector) at(key uint32) float32 {
	if i := v.seek(key); i < len(v) && v[i].Key == key {
		return v[i].Weight
	}
	return 0
}

func (v Vector) sum() (sum float64) {
	for _, e := range v {
		sum += float64(e.Weight)
	}
	return sum
}

func (v Vector) scale(factor float64) {
	for i := range v {
		v[i].Weight = float32(float64(v[i].Weight) * factor)
	}
}

// normalize scales v to length 1, and returns the square of its former length.
func (v Vector) normalize() (squares float64) {
	for _, e := range v {
		squares += float64(e.Weight) * float64(e.Weight)
	}
	v.scale(1 / math.Sqrt(squares))
	return squares
}

// cosine returns the cosine of two vectors of length 1.
func cosine(a, b Vector) float64 {
	_, dot := overlap(a, b)
	return dot
}

// lopsided is how many times longer than another a vector must be for a search in it to pay.
const lopsided = 16

// overlap returns the number of shared keys and the dot product. Its cost
// follows the shorter vector, so a hub does not slow its neighbours.
func overlap(a, b Vector) (shared int, dot float64) {
	if len(a) > len(b) {
		a, b = b, a
	}
	search := len(b) > lopsided*len(a)
	for _, e := range a {
		if search {
			b = b[b.seek(e.Key):]
		}
		for len(b) > 0 && b[0].Key < e.Key {
			b = b[1:]
		}
		if len(b) > 0 && b[0].Key == e.Key {
			shared++
			dot += float64(e.Weight) * float64(b[0].Weight)
		}
	}
	return shared, dot
}
