package flat

import "strings"

// Strings is a list of strings that share a few allocations. The garbage collector
// would visit each entry of a []string on every cycle. The zero value is empty.
type Strings struct {
	places []place
	pages  []*textPage
}

type place struct{ start, length uint32 }

// textPage holds the text of consecutive entries. It is only appended to or
// replaced, so the strings that were handed out stay as they are.
type textPage struct {
	text strings.Builder
	used int // bytes that entries refer to
}

const pageStrings = 512

// Len returns the number of entries.
func (s *Strings) Len() int { return len(s.places) }

// At returns an entry. Keeping it keeps its page in memory.
func (s *Strings) At(i int) string {
	p := s.places[i]
	if p.length == 0 {
		return ""
	}
	return s.pages[i/pageStrings].text.String()[p.start:][:p.length]
}

// All yields every entry.
func (s *Strings) All(yield func(int, string) bool) {
	for i := range s.places {
		if !yield(i, s.At(i)) {
			return
		}
	}
}

// Set replaces an entry, or with Len as the index adds one.
func (s *Strings) Set(i int, text []byte) {
	s.places = Extend(s.places, i+1)
	if i/pageStrings == len(s.pages) {
		s.pages = append(s.pages, new(textPage))
	}
	page := s.pages[i/pageStrings]
	page.used += len(text) - int(s.places[i].length)
	s.places[i] = place{uint32(page.text.Len()), uint32(len(text))}
	page.text.Write(text)
	if page.text.Len() > 2*page.used {
		s.rewrite(i / pageStrings)
	}
}

// DropLast removes the last entry.
func (s *Strings) DropLast() {
	last := s.Len() - 1
	s.Set(last, nil)
	s.places = s.places[:last]
}

func (s *Strings) rewrite(number int) {
	page := &textPage{used: s.pages[number].used}
	page.text.Grow(page.used)
	for i := number * pageStrings; i < min((number+1)*pageStrings, s.Len()); i++ {
		start := page.text.Len()
		page.text.WriteString(s.At(i))
		s.places[i].start = uint32(start)
	}
	s.pages[number] = page
}
