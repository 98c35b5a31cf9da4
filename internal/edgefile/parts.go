package edgefile

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// part is one file of an input, which is a file or a folder of them.
type part struct {
	path string
	name string // within the folder; empty if the input is the file itself
}

// IsStream reports whether an input can be read only once, as a pipe can.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || path == "/dev/stdin" || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// listParts returns an input's files in the order of their names. As Spark and
// Hive do, it passes over names that begin with _ or a dot, such as _SUCCESS.
func listParts(input string) (parts []part, _ error) {
	if info, err := os.Stat(input); input == "-" || err != nil || !info.IsDir() {
		return []part{{path: input}}, nil //nolint:nilerr // opening it gives the error
	}
	err := fs.WalkDir(os.DirFS(input), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.Name() == "_delta_log" || entry.Name() == ".hoodie" || strings.HasSuffix(name, ".metadata.json"):
			return errors.New("the folder is a Delta, Hudi or Iceberg table, whose files also hold deleted rows: export it as plain Parquet")
		case strings.IndexAny(entry.Name(), "_.") == 0 && entry.IsDir():
			return fs.SkipDir
		case strings.IndexAny(entry.Name(), "_.") != 0 && !entry.IsDir():
			parts = append(parts, part{filepath.Join(input, name), name})
		}
		return nil
	})
	if err == nil && len(parts) == 0 {
		err = errors.New("the folder holds no files")
	}
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: input, Err: err}
	}
	return parts, nil
}

// partitionColumns returns the columns that folders such as day=2026-03-01 stand for.
func (p part) partitionColumns() (names, values []string) {
	for folder := range strings.SplitSeq(path.Dir(p.name), "/") {
		name, value, found := strings.Cut(folder, "=")
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		if found {
			names, values = append(names, name), append(values, value)
		}
	}
	return names, values
}
