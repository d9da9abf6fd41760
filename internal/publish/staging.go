package publish

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"strings"

	"dayclose/internal/store"
)

// staging is the folder of a run that means to commit manifest number. Once
// that manifest exists the folder's fate is known, without any clock or lock.
func (t Target) staging(number int64, run string) store.Path {
	return t.control().Join(fmt.Sprintf("staging-%010d-%s", number, run))
}

// stagedName keeps the staging folder flat, so that one listing shows it all.
// The suffix hides the file from globs such as **/*.parquet.
func stagedName(dir, name string) string {
	hash := sha256.Sum256([]byte(dir))
	return fmt.Sprintf("%x-%s.staged", hash[:8], name)
}

func uniqueID() string { return strings.ToLower(rand.Text()[:16]) }

func partName(index int, suffix string) string {
	return fmt.Sprintf("part-%05d-%s%s", index, uniqueID(), suffix)
}

func checkDir(dir string) error {
	if !fs.ValidPath(dir) || strings.HasPrefix(dir, controlFolder) {
		return fmt.Errorf("%q is not a folder below the output's root", dir)
	}
	return nil
}

func checkName(name string) error {
	if !fs.ValidPath(name) || strings.Contains(name, "/") || name == "." || name == successMarker {
		return fmt.Errorf("%q cannot be the name of a published file", name)
	}
	return nil
}

// Staging lets other processes write parts for a transaction. It travels as JSON.
type Staging struct {
	Folder string `json:"folder"`
}

// Part identifies a staged file. It travels as JSON.
type Part struct {
	Dir  string `json:"dir"`
	Name string `json:"name"`
}

// CreatePart starts a part of dir, which index places among the others. It is
// published only if it is closed and given to Tx.Adopt. Each call makes a new
// name, so a task can be retried, or run twice at once.
func (s Staging) CreatePart(ctx context.Context, resolver *store.Resolver, dir string, index int, suffix string) (store.Writer, Part, error) {
	folder, err := resolver.Resolve(s.Folder)
	if err != nil {
		return nil, Part{}, err
	}
	part := Part{Dir: dir, Name: partName(index, suffix)}
	writer, err := folder.Join(stagedName(part.Dir, part.Name)).Create(ctx)
	return writer, part, err
}

// removeStaging deletes a staging folder and what it holds.
func removeStaging(ctx context.Context, folder store.Path) error {
	entries, err := listByName(ctx, folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Dir { // Spark's exports
			err = removeStaging(ctx, entry.Path)
		} else {
			err = entry.Path.Remove(ctx)
		}
		if err != nil {
			return err
		}
	}
	return folder.Remove(ctx)
}
