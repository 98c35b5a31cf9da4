package sampling

// BeingErased yields the vertices whose erasure is still to be carried out, in no order.
func (s *Sample) BeingErased(yield func(vertex uint32) bool) {
	for vertex := range s.erasing {
		if !yield(vertex) {
			return
		}
	}
}
