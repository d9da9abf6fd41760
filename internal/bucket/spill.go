package bucket

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
)

// A spillFile takes the blocks of one writer, or of several.
// It is created with the first block, and closed by the last writer to leave.
type spillFile struct {
	mu    sync.Mutex
	file  *os.File
	size  int64
	users int
}

// maxSpillFiles leaves most of the files that the process may open to inputs and outputs.
func maxSpillFiles() int {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // without it there is one file
	return int(max(1, min(512, limit.Cur/8)))
}

func (f *spillFile) share() *spillFile {
	f.users++
	return f
}

func (f *spillFile) append(budget *Budget, block []byte) (at int64, err error) {
	f.mu.Lock()
	if f.file == nil {
		if f.file, err = budget.TempFile(); err != nil {
			f.mu.Unlock()
			return 0, err
		}
	}
	at = f.size
	f.size += int64(len(block))
	f.mu.Unlock()
	_, err = f.file.WriteAt(block, at)
	return at, spillError(err)
}

func (f *spillFile) leave() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.users--; f.users == 0 && f.file != nil {
		_ = f.file.Close() // scratch data, no longer wanted
	}
}

// TempFile returns a file without a name, so that not even a killed run leaves it behind.
func (b *Budget) TempFile() (*os.File, error) {
	b.swept.Do(b.sweep)
	file, err := os.CreateTemp(b.tempDir, "dayclose-spill-")
	if err != nil {
		return nil, spillError(err)
	}
	if err := os.Remove(file.Name()); err != nil && !errors.Is(err, fs.ErrNotExist) { // another run may have swept it
		_ = file.Close()
		return nil, spillError(err)
	}
	return file, nil
}

var spillName = regexp.MustCompile(`^dayclose-spill-\d+$`)

// sweep removes the empty files of runs that were killed between creating one and removing its name.
func (b *Budget) sweep() {
	folder := cmp.Or(b.tempDir, os.TempDir())
	entries, _ := os.ReadDir(folder) // creating a file there reports what is wrong
	for _, entry := range entries {
		if !spillName.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

func spillError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("spilling to disk: %w; give --temp-dir a folder with room, or raise --memory", err)
}
