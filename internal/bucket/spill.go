package bucket

import (
	"os"
	"sync"
)

// A spillFile takes the blocks of one writer, or of a writer of each of several sets.
// It is created with the first block, and closed by the last writer to leave.
type spillFile struct {
	mu    sync.Mutex
	file  *os.File
	size  int64
	users int
}

func (f *spillFile) share() *spillFile {
	f.users++
	return f
}

func (f *spillFile) append(budget *Budget, block []byte) (at int64, err error) {
	f.mu.Lock()
	if f.file == nil {
		var file *os.File
		if file, err = budget.TempFile(); err != nil {
			f.mu.Unlock()
			return 0, err
		}
		f.file = file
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
