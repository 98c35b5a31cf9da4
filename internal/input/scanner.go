package input

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/go-faster/jx"
)

var errSyntax = errors.New("not JSON")

// scanner walks the objects and arrays of a JSON text. Most of a record is
// strings without escapes, whose ends it finds eight bytes at a time. It leaves
// all other values to jx, and UTF-8 to checkJSON.
type scanner struct {
	data  []byte
	pos   int
	other jx.Decoder
}

func (s *scanner) reset(data []byte) { s.data, s.pos = data, 0 }

// peek passes over white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.pos < len(s.data); s.pos++ {
		if c := s.data[s.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *scanner) atEnd() bool { return s.peek() == 0 && s.pos == len(s.data) }

// take passes over the next byte if it is c.
func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

// more reports whether an object or array has another item. The first call takes its opening bracket.
func (s *scanner) more(first bool, opening byte) (bool, error) {
	closing := opening + 2 // in ASCII, of both { and [
	switch {
	case first && s.take(opening):
		return !s.take(closing), nil
	case !first && s.take(','):
		return true, nil
	case !first && s.take(closing):
		return false, nil
	}
	return false, errSyntax
}

// name reads a member's name and the colon after it.
func (s *scanner) name() ([]byte, error) {
	raw, plain, err := s.value()
	switch {
	case err != nil || raw[0] != '"' || !s.take(':'):
		return nil, errSyntax
	case plain:
		return raw[1 : len(raw)-1], nil
	}
	return appendUnescaped(nil, raw)
}

// value returns the next value as it is written, and whether it is a string that surely has no escape.
func (s *scanner) value() (raw []byte, plain bool, err error) {
	if s.peek() == '"' {
		rest := s.data[s.pos:]
		if end := 1 + plainLength(rest[1:]); end < len(rest) && rest[end] == '"' {
			s.pos += end + 1
			return rest[:end+1], true, nil
		}
	}
	s.other.ResetBytes(s.data[s.pos:])
	raw, err = s.other.Raw()
	s.pos += len(raw)
	return raw, false, err
}

// plainLength returns the index of the first quote, backslash or control character, or the length of text.
func plainLength(text []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+8 <= len(text); i += 8 {
		w := binary.LittleEndian.Uint64(text[i:])
		// A subtraction sets the high bit of each byte that is less than what is taken from it.
		// It may spill into later bytes, but only the first that is set counts.
		if found := (((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones) | (w - ones*' ')) &^ w & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] != '"' && text[i] != '\\' && text[i] >= ' ' {
		i++
	}
	return i
}
