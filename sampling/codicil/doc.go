// Package codicil joins what vertices say with whom they link to, after Ruan,
// Fuhry and Parthasarathy, "Efficient Community Detection in Large Networks
// using Content and Links" (arXiv:1212.0146).
//
// A [Corpus] turns text into TF-IDF vectors, and a [Searcher] finds the
// vertices whose vectors are nearest. Two fusions build on them. [Backbone] is
// the paper's: it scores links and content neighbours together and keeps each
// vertex's best. [Layer] is the default: it leaves the links as they are, adds
// weighted edges to content neighbours, and keeps these current on a stream.
//
// The package does no I/O and has no clock, goroutine or global randomness.
package codicil

// Vertex is a dense vertex number.
type Vertex = uint32

// Spread calls do for every job below jobs, and returns when all are done. It
// may use up to the given number of workers at once, each with its own number.
// Results never depend on how jobs are spread.
type Spread struct {
	Workers int
	Run     func(jobs int, do func(worker, job int))
}

// Serial is the Spread that does everything on the caller's goroutine.
var Serial = Spread{Workers: 1, Run: func(jobs int, do func(worker, job int)) {
	for job := range jobs {
		do(0, job)
	}
}}
