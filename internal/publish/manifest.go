// Package publish replaces folders of output whole, on any store.
//
// A run stages uniquely named files in a hidden folder, and commits by creating
// the next numbered manifest if it is absent. The highest manifest alone says
// what is published. Moving the files into place comes after the commit, and
// any later run can finish it. docs/publishing.md tells the protocol in full.
package publish

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"dayclose/internal/store"
)

const (
	// FormatVersion is the version of the manifests written, and the newest read.
	FormatVersion = 1

	controlFolder = "_dayclose"
	successMarker = "_SUCCESS"
)

// Target is a set of folders below Root that change together.
type Target struct {
	Root store.Path
	// Name tells apart the targets that share a Root, such as "zipper". One that
	// ends in a day, such as "fuse-20190731", must own no other day's partition.
	Name string
}

func (t Target) control() store.Path { return t.Root.Join(controlFolder, t.Name) }

func (t Target) manifest(number int64) store.Path {
	return t.control().Join(fmt.Sprintf("manifest-%010d.json", number))
}

var manifestName = regexp.MustCompile(`^manifest-(\d{10})\.json$`)

// Manifest is one committed state of a Target.
type Manifest struct {
	document
	target Target
	staged map[string]store.Entry // what its staging folder held when it was read; nil if there was none
}

// document is a manifest as stored.
type document struct {
	Format    int               `json:"format"`
	Number    int64             `json:"number"`
	Run       string            `json:"run"`
	Committed time.Time         `json:"committed"`
	Folders   map[string][]file `json:"folders"`
	// Changed has each folder that this commit replaced or dropped, and the
	// files that must leave it.
	Changed map[string][]string `json:"changed"`
	Record  json.RawMessage     `json:"record"`
}

type file struct {
	Name     string    `json:"name"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// Dirs lists the published folders, relative to the root and sorted. A nil
// Manifest has none.
func (m *Manifest) Dirs() []string {
	if m == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(m.Folders))
}

// Files lists a folder's files by name. They can be read even if the commit
// has not yet moved them into place.
func (m *Manifest) Files(dir string) []store.Entry {
	var entries []store.Entry
	for _, f := range m.files(dir) {
		path := m.target.Root.Join(dir, f.Name)
		if staged, ok := m.staged[stagedName(dir, f.Name)]; ok {
			path = path.MovingFrom(staged.Path)
		}
		entries = append(entries, store.Entry{Path: path, Size: f.Size, Modified: f.Modified})
	}
	return entries
}

// Decode reads the record that was given to Commit.
func (m *Manifest) Decode(record any) error {
	if err := json.Unmarshal(m.Record, record); err != nil {
		return fmt.Errorf("read the record in %s: %w", m.target.manifest(m.Number), err)
	}
	return nil
}

// Target is what m is a state of.
func (m *Manifest) Target() Target { return m.target }

func (m *Manifest) files(dir string) []file {
	if m == nil {
		return nil
	}
	return m.Folders[dir]
}

func (m *Manifest) owns(dir string) bool {
	if m == nil {
		return false
	}
	_, ok := m.Folders[dir]
	return ok
}

func (m *Manifest) has(dir, name string) bool {
	return slices.ContainsFunc(m.files(dir), func(f file) bool { return f.Name == name })
}

func (m *Manifest) number() int64 {
	if m == nil {
		return 0
	}
	return m.Number
}

func (m *Manifest) staging() store.Path { return m.target.staging(m.Number, m.Run) }

// Current returns what is published, or nil if nothing is. It writes nothing.
func Current(ctx context.Context, target Target) (*Manifest, error) {
	number, err := target.latest(ctx)
	if err != nil || number == 0 {
		return nil, err
	}
	m, err := target.read(ctx, number)
	if err != nil {
		return nil, err
	}
	if m.staged, err = listByName(ctx, m.staging()); err != nil {
		return nil, err
	}
	return m, nil
}

// latest is the highest manifest's number, or 0.
func (t Target) latest(ctx context.Context) (int64, error) {
	entries, err := listByName(ctx, t.control())
	var latest int64
	for name := range entries {
		latest = max(latest, numberIn(manifestName, name))
	}
	return latest, err
}

// numberIn is the number that pattern captures in name, or 0.
func numberIn(pattern *regexp.Regexp, name string) int64 {
	match := pattern.FindStringSubmatch(name)
	if match == nil {
		return 0
	}
	number, _ := strconv.ParseInt(match[1], 10, 64) // ten digits always fit
	return number
}

func (t Target) read(ctx context.Context, number int64) (*Manifest, error) {
	path := t.manifest(number)
	content, err := path.ReadAll(ctx)
	if err != nil {
		return nil, err
	}
	m := &Manifest{target: t}
	err = json.Unmarshal(content, &m.document)
	if m.Format > FormatVersion {
		return nil, fmt.Errorf("%s has format %d, and this dayclose reads up to %d; upgrade dayclose", path, m.Format, FormatVersion)
	}
	if err == nil {
		err = m.validate(number)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w; restore it from a backup", path, err)
	}
	return m, nil
}

// validate keeps a damaged manifest from moving or deleting files elsewhere.
func (d *document) validate(number int64) error {
	if d.Format < 1 || d.Number != number {
		return errors.New("its format or number is wrong")
	}
	problems := []error{checkName(d.Run)}
	for dir, files := range d.Folders {
		problems = append(problems, checkDir(dir))
		for _, f := range files {
			problems = append(problems, checkName(f.Name))
		}
	}
	for dir, names := range d.Changed {
		problems = append(problems, checkDir(dir))
		for _, name := range names {
			problems = append(problems, checkName(name))
		}
	}
	return errors.Join(problems...)
}

// listByName lists a folder. A missing one gives nil.
func listByName(ctx context.Context, folder store.Path) (map[string]store.Entry, error) {
	entries, err := folder.List(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	byName := make(map[string]store.Entry, len(entries))
	for _, entry := range entries {
		byName[entry.Path.Base()] = entry
	}
	return byName, nil
}
