package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	readBytes     = 256 << 10
	byteOrderMark = "\ufeff"
	// maxDroppedBytes bounds the search for the end of a line past the limit, which may have none.
	maxDroppedBytes = 8 * MaxRecordBytes
)

// lines reads a file line by line, and can look ahead.
type lines struct {
	name      string // for messages
	extension string // in lower case, without that of the compression
	number    int    // of the line that next returned last
	allUTF8   bool   // of every line so far
	// beforeWait, if set, is called when next may have to wait for a pipe's
	// writer. Never by peek, which is used in the middle of a record.
	beforeWait func()

	isPipe   bool
	close    func()
	scanner  *bufio.Scanner
	searched int    // how much of the scanner's data is known to hold no line end
	block    []byte // the lines scanned and not yet returned
	ahead    [][]byte
	overlong int // bytes so far of a line past the limit, while its rest is being dropped
}

func openLines(path, encodingName string) (_ *lines, err error) {
	fallback := encoding.Nop
	if encodingName != "" {
		if fallback, err = htmlindex.Get(encodingName); err != nil {
			return nil, fmt.Errorf("--encoding %q: want a name such as windows-1252 or utf-16le", encodingName)
		}
		if fallback == unicode.UTF8 { // its decoder would hide bad bytes, and make two names one
			fallback = encoding.Nop
		}
	}
	l, file := &lines{name: "standard input", close: func() {}, allUTF8: true}, os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		l.name, l.close = path, func() { _ = file.Close() }
	}
	raw, err := l.decompress(file, strings.ToLower(path))
	if err != nil {
		l.close()
		return nil, fmt.Errorf("%s: %w", l.name, err)
	}
	l.scanner = bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(raw, readBytes), unicode.BOMOverride(fallback.NewDecoder())))
	l.scanner.Buffer(make([]byte, readBytes), 2*MaxRecordBytes)
	l.scanner.Split(l.splitBlock)
	return l, nil
}

func (l *lines) decompress(file *os.File, path string) (io.Reader, error) {
	compression := filepath.Ext(path)
	l.extension = filepath.Ext(strings.TrimSuffix(path, compression))
	switch compression {
	case ".gz":
		return gzip.NewReader(file)
	case ".zst", ".zstd":
		return zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
	case ".xlsx", ".xls", ".ods", ".parquet", ".avro", ".zip", ".bz2", ".xz", ".tar", ".tgz":
		return nil, fmt.Errorf("%s files are not read: export or unpack it to CSV, TSV or JSON Lines", compression)
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	l.extension, l.isPipe = compression, !info.Mode().IsRegular()
	return file, nil
}

// splitBlock gives all the whole lines in data at once, so that what holds for
// all of them is found once. Of a line past the limit it gives enough to show that.
func (l *lines) splitBlock(data []byte, atEOF bool) (advance int, block []byte, err error) {
	end := len(data)
	if !atEOF {
		fresh := bytes.TrimSuffix(data[l.searched:], []byte("\r")) // its LF may be yet to come
		if last := bytes.LastIndexAny(fresh, "\r\n"); last >= 0 {
			end = l.searched + last + 1
		} else if l.searched += len(fresh); l.searched > MaxRecordBytes {
			end = l.searched
		} else {
			return 0, nil, nil
		}
	}
	if l.searched = 0; end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// next returns the next line, valid until the following call, or io.EOF.
func (l *lines) next() ([]byte, error) {
	l.number++
	if len(l.ahead) > 0 {
		line := l.ahead[0]
		l.ahead = l.ahead[1:]
		return line, nil
	}
	if len(l.block) == 0 && l.isPipe && l.beforeWait != nil {
		l.beforeWait()
	}
	return l.scan()
}

// peek returns the line that next would return after i others, or io.EOF.
func (l *lines) peek(i int) ([]byte, error) {
	for len(l.ahead) <= i {
		line, err := l.scan()
		if err != nil {
			return nil, err
		}
		l.ahead = append(l.ahead, bytes.Clone(line))
	}
	return l.ahead[i], nil
}

func (l *lines) scan() ([]byte, error) {
	for len(l.block) == 0 {
		if err := l.nextBlock(); err != nil {
			return nil, err
		}
	}
	end := bytes.IndexByte(l.block, '\n')
	if end < 0 {
		line := l.block
		l.block, l.overlong = nil, len(line)
		return line, nil
	}
	line := l.block[:end]
	l.block = l.block[end+1:]
	return line, nil
}

func (l *lines) nextBlock() error {
	if l.overlong > maxDroppedBytes {
		return fmt.Errorf("a line has no end within %d MiB: want one record a line", maxDroppedBytes>>20)
	}
	// After a failed read the scanner offers the broken line as if it were the last.
	if !l.scanner.Scan() || l.scanner.Err() != nil {
		if errors.Is(l.scanner.Err(), io.ErrUnexpectedEOF) {
			return errors.New("the compressed data is cut short")
		}
		return cmp.Or(l.scanner.Err(), io.EOF)
	}
	if l.block = l.scanner.Bytes(); bytes.IndexByte(l.block, '\r') >= 0 {
		l.block = withLineFeeds(l.block)
	}
	if l.overlong > 0 {
		dropped, rest, ended := bytes.Cut(l.block, []byte("\n"))
		if l.block, l.overlong = rest, l.overlong+len(dropped); ended {
			l.overlong = 0
		}
	}
	l.allUTF8 = l.allUTF8 && utf8.Valid(l.block)
	return nil
}

// withLineFeeds turns each CRLF and CR into LF, in place.
func withLineFeeds(block []byte) []byte {
	kept := block[:0]
	for {
		line, rest, found := bytes.Cut(block, []byte("\r"))
		if kept = append(kept, line...); !found {
			return kept
		}
		if block = rest; len(rest) == 0 || rest[0] != '\n' {
			kept = append(kept, '\n')
		}
	}
}

// isLast reports whether no more than empty rows and comments follow the line that next returned.
func (l *lines) isLast() bool {
	for i := range maxPreambleLines {
		line, err := l.peek(i)
		if err != nil || !isEmptyRow(line) && !startsComment(line) {
			return errors.Is(err, io.EOF)
		}
	}
	return false
}

func isEmptyRow(line []byte) bool { return len(bytes.Trim(bytes.TrimSpace(line), ",;|\t \"")) == 0 }

// skip drops n lines that were peeked at.
func (l *lines) skip(n int) { l.ahead, l.number = l.ahead[n:], l.number+n }

// holdsJSON reports whether the file is JSON Lines, going by its first line that is no comment.
func (l *lines) holdsJSON() (bool, error) {
	for i := 0; ; i++ {
		line, err := l.peek(i)
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		switch line = bytes.TrimSpace(line); {
		case i < maxPreambleLines && (len(line) == 0 || startsComment(line)):
		case jsonDocument.Match(line):
			return false, errors.New("want one JSON object a line, not an array or an indented document: jq -c '.[]' or jq -c . converts it")
		default:
			return jsonLine.Match(line) || l.extension == ".jsonl" || l.extension == ".ndjson", nil
		}
	}
}

var (
	jsonLine     = regexp.MustCompile(`^(\{\s*["}]|null$)`)
	jsonDocument = regexp.MustCompile(`^(\[\s*(\{|$)|\{$)`)
)

// nextJSON returns the next line that is neither blank nor a comment.
func (l *lines) nextJSON() ([]byte, error) {
	for {
		line, err := l.next()
		if line = bytes.TrimSpace(line); err != nil || len(line) > 0 && !startsComment(line) {
			return line, err
		}
	}
}

func startsComment(line []byte) bool { return len(line) > 0 && (line[0] == '#' || line[0] == '%') }
