package history

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/zeebo/xxh3"

	"dayclose/internal/parallel"
	"dayclose/jobs"
	"dayclose/sources"
)

// Source is how a table records the increment's place and flags.
func (inc *Increment) Source() Source {
	reading := inc.Reading
	reading.Zone = "" // the table has it
	for i, control := range reading.controls() {
		if inc.switchedOff[i] {
			*control = sources.None
		}
	}
	if inc.src != "" {
		reading.Controls.Deleted = ""
	}
	if inc.fused != nil { // its manifest says this, and may say otherwise once the day is fused again
		reading.Full = inc.Full && !inc.fused.Full
	}
	return reading.Source(inc.Path)
}

// Fingerprint changes with the increment's content, and after a slash with the
// statement that it is read by. It is empty unless the content is in files.
func (inc *Increment) Fingerprint(ctx context.Context, env *jobs.Env) (string, error) {
	if !inc.Input.InFiles() || inc.Input.Copied {
		return "", nil
	}
	sum, err := env.Known.Once(fmt.Sprint("fingerprint ", inc.Day, inc.Path), func() ([]byte, error) {
		sum, err := inc.hash(ctx, env)
		return []byte(sum), err
	})
	return string(sum), err
}

func (inc *Increment) hash(ctx context.Context, env *jobs.Env) (string, error) {
	files := inc.Input.Parts
	sums := make([]uint64, len(files))
	err := parallel.Each(ctx, env.Budget.Workers(), len(files), func(ctx context.Context, _, i int) error {
		if inc.fused != nil { // its parts' names are never used twice
			sums[i] = xxh3.HashString(path.Base(files[i].Name))
			return nil
		}
		file, err := env.Resolver.Resolve(files[i].Name)
		if err != nil {
			return err
		}
		content, err := file.Stream(ctx, 0)
		if err != nil {
			return err
		}
		defer content.Close()
		hash := xxh3.New()
		_, err = io.Copy(hash, content)
		sums[i] = hash.Sum64()
		return err
	})
	var all []byte
	for _, sum := range sums {
		all = binary.BigEndian.AppendUint64(all, sum)
	}
	fingerprint := fmt.Sprintf("%016x", xxh3.Hash(all))
	if inc.Schema != "" {
		var statement []byte
		for _, column := range inc.columns {
			statement = fmt.Appendf(statement, "%q %s,", column.Name, &column.Type)
		}
		fingerprint += fmt.Sprintf("/%08x", uint32(xxh3.Hash(statement)))
	}
	return fingerprint, err
}

// SameContent reports whether two fingerprints are of the same files, whatever they are read by.
func SameContent(a, b string) bool {
	a, _, _ = strings.Cut(a, "/")
	b, _, _ = strings.Cut(b, "/")
	return a == b && a != ""
}
