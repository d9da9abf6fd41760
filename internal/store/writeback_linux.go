package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriting does not wait. A failure to write is reported by Sync.
func startWriting(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
