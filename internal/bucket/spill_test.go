package bucket_test

import (
	"os"
	"path/filepath"
	"testing"

	"dayclose/internal/bucket"
)

func TestTempFile_RemovesOnlyWhatAKilledRunLeft(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"dayclose-spill-123": "", "dayclose-spill-456": "someone's", "dayclose-spill-notes": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	file, err := bucket.NewBudget(16<<20, 1, dir).TempFile()
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if left, _ := os.ReadDir(dir); len(left) != 2 || left[0].Name() != "dayclose-spill-456" {
		t.Errorf("left %v", left)
	}
}
