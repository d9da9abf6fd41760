package jobs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"dayclose/internal/publish"
	"dayclose/sources"
)

// Fingerprint stands for all that a job's result depends on: its settings, its declared schemas,
// and the names, sizes and times of its inputs. It is empty if an input can change unseen.
func Fingerprint(settings Settings, declared any, inputs ...*sources.Input) string {
	settings = maps.Clone(settings)
	delete(settings, "accept") // a result that was accepted stands without the reason being given again
	hash := sha256.New()
	if json.NewEncoder(hash).Encode([]any{settings, declared}) != nil {
		return ""
	}
	for _, in := range inputs {
		if in.IsHBase() {
			return ""
		}
		for _, part := range in.Parts {
			fmt.Fprintf(hash, "%s %q %d %d\n", in.Flag, part.Name, part.Size, part.Modified.UnixNano())
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// UpToDate reports whether a target stands, and its record has this "fingerprint". A job that a gate stopped records none.
func UpToDate(ctx context.Context, target publish.Target, fingerprint string, finish bool) (bool, error) {
	manifest, err := Standing(ctx, target, finish)
	if err != nil || manifest == nil {
		return false, err
	}
	var record struct {
		Fingerprint string `json:"fingerprint"`
	}
	err = manifest.Decode(&record)
	return fingerprint != "" && record.Fingerprint == fingerprint, err
}

// Standing returns a target's manifest if every file of it is in place, and nil otherwise.
// With finish, it first completes a commit that was interrupted.
func Standing(ctx context.Context, target publish.Target, finish bool) (*publish.Manifest, error) {
	manifest, err := publish.Current(ctx, target)
	if err != nil || manifest == nil {
		return nil, err
	}
	if finish {
		tx, err := publish.Begin(ctx, target)
		if err != nil {
			return nil, err
		}
		tx.Abort()
		manifest = tx.Previous()
	}
	for _, dir := range manifest.Dirs() {
		_, err := target.Root.Join(dir, "_SUCCESS").Stat(ctx)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if err != nil || manifest.Verify(ctx, dir) != nil { // running the job again repairs it, or says what is wrong
			return nil, ctx.Err()
		}
	}
	return manifest, nil
}
