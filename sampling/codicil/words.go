package codicil

import (
	"bytes"
	"iter"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// MaxWordBytes is the length of the longest term. Longer words are cut to it.
const MaxWordBytes = 48

// cutter finds the words of a text by Unicode's rules (UAX #29).
type cutter struct {
	segments *words.Iterator[[]byte]
	fold     cases.Caser
	word     []byte
}

func newCutter() cutter { return cutter{segments: words.FromBytes(nil), fold: cases.Fold()} }

// words yields each word without case or compatibility forms, valid until the
// next. A #hashtag, an @mention and an attribute such as age=30 are one word each.
func (c *cutter) words(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		text := norm.NFKC.Bytes(text)
		defer c.segments.SetText(nil)
		for c.segments.SetText(text); c.segments.Next(); {
			start, end := c.segments.Start(), c.segments.End()
			switch {
			case text[start] == '#' || text[start] == '@':
				if !c.joinAfter(0) {
					continue
				}
			case !isWord(text[start:end]):
				continue
			case end < len(text) && text[end] == '=':
				c.joinAfter(1)
			}
			if !yield(c.canonical(text[start:c.segments.End()])) {
				return
			}
		}
	}
}

// joinAfter looks past some segments and moves to the end of the words that
// follow without a break, if any do. In Chinese or Thai there are several.
func (c *cutter) joinAfter(skip int) (joined bool) {
	ahead := *c.segments
	for range skip {
		ahead.Next()
	}
	for ahead.Next() && isWord(ahead.Value()) {
		*c.segments, joined = ahead, true
	}
	return joined
}

// isWord is false for spaces, punctuation and symbols.
func isWord(segment []byte) bool {
	return bytes.ContainsFunc(segment, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
}

func (c *cutter) canonical(segment []byte) []byte {
	c.word = c.word[:0]
	for _, b := range segment {
		if b >= utf8.RuneSelf {
			return shorten(c.fold.Bytes(segment))
		}
		c.word = append(c.word, byte(unicode.ToLower(rune(b))))
	}
	return shorten(c.word)
}

func shorten(word []byte) []byte {
	if len(word) <= MaxWordBytes {
		return word
	}
	return bytes.ToValidUTF8(word[:MaxWordBytes], nil)
}
