package batch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// outputFiles are the files that a job writes besides its standard output.
type outputFiles struct {
	inputs []string
	stdout io.Writer

	open []outputFile
	err  error // the first failure to create one
}

type outputFile struct {
	flag   string
	file   *os.File
	buffer *bufio.Writer
}

// create returns a flag's file. It returns nil if the path is empty, or if f.err is set.
func (f *outputFiles) create(flag, path string) *bufio.Writer {
	if path == "" || f.err != nil {
		return nil
	}
	var file *os.File
	err := f.check(path)
	if err == nil {
		file, err = os.Create(path)
	}
	if err != nil {
		f.err = fmt.Errorf("%s: %w", flag, err)
		return nil
	}
	f.open = append(f.open, outputFile{flag, file, bufio.NewWriterSize(file, 256<<10)})
	return f.open[len(f.open)-1].buffer
}

// check refuses a path that would overwrite an input or another output, and any path while an input is missing.
func (f *outputFiles) check(path string) error {
	existing, _ := os.Stat(path)
	folder, _ := os.Stat(filepath.Dir(path))
	for _, name := range f.inputs {
		if name == "" || name == "-" {
			continue
		}
		switch info, err := os.Stat(name); {
		case err != nil:
			return err
		case os.SameFile(info, existing):
			return fmt.Errorf("%s is an input file, which it would overwrite", path)
		case os.SameFile(info, folder):
			return fmt.Errorf("%s would be read as one of the parts in %s", path, name)
		}
	}
	isSame := func(file *os.File) bool {
		info, err := file.Stat()
		return err == nil && info.Mode().IsRegular() && os.SameFile(info, existing)
	}
	if file, ok := f.stdout.(*os.File); ok && isSame(file) {
		return fmt.Errorf("%s is where the standard output goes", path)
	}
	for _, other := range f.open {
		if isSame(other.file) {
			return fmt.Errorf("%s is also the file of %s", path, other.flag)
		}
	}
	return nil
}

// close reports any failure to create or write the files.
func (f *outputFiles) close() error {
	for _, o := range f.open {
		if err := errors.Join(o.buffer.Flush(), o.file.Close()); err != nil {
			f.err = errors.Join(f.err, fmt.Errorf("%s: %w", o.flag, err))
		}
	}
	return f.err
}
