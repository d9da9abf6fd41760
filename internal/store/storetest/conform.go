package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"dayclose/internal/store"
)

// Conform checks the contracts of store.Path, below an empty folder.
func Conform(t *testing.T, root store.Path) {
	for name, check := range map[string]func(*testing.T, store.Path){
		"missing": missing, "listing": listing, "reading": reading, "whole-or-absent": wholeOrAbsent,
		"create-if-absent": createIfAbsent, "moving": moving, "removing": removing, "cancelling": cancelling,
	} {
		t.Run(name, func(t *testing.T) { check(t, root.Join(name)) })
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got error %v, want %v", what, err, want)
	}
}

func write(t *testing.T, path store.Path, content string) {
	t.Helper()
	must(t, path.WriteAll(t.Context(), []byte(content)))
}

func wantContent(t *testing.T, path store.Path, want string) {
	t.Helper()
	got, err := path.ReadAll(t.Context())
	must(t, err)
	if string(got) != want {
		t.Errorf("%s holds %.40q, want %.40q", path, got, want)
	}
}

// wantListing takes "name/" for a folder and "name:size" for a file.
func wantListing(t *testing.T, folder store.Path, want ...string) {
	t.Helper()
	entries, err := folder.List(t.Context())
	if !errors.Is(err, fs.ErrNotExist) { // on S3 an empty folder is no folder
		must(t, err)
	}
	var got []string
	for _, entry := range entries {
		if entry.Dir {
			got = append(got, entry.Path.Base()+"/")
		} else {
			got = append(got, fmt.Sprintf("%s:%d", entry.Path.Base(), entry.Size))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s lists %q, want %q", folder, got, want)
	}
}

func missing(t *testing.T, root store.Path) {
	ctx := t.Context()
	write(t, root.Join("abc"), "x")
	for _, path := range []store.Path{root.Join("ab"), root.Join("no", "such"), root.Join("abc", "below")} {
		_, err := path.Stat(ctx)
		wantError(t, "Stat", err, fs.ErrNotExist)
		if err != nil && !strings.Contains(err.Error(), path.String()) {
			t.Errorf("%q does not name %s", err, path)
		}
		_, err = path.List(ctx)
		wantError(t, "List", err, fs.ErrNotExist)
		_, err = path.Open(ctx)
		wantError(t, "Open", err, fs.ErrNotExist)
	}
	_, err := root.Join("ab").Stream(ctx, 0)
	wantError(t, "Stream", err, fs.ErrNotExist)
	_, err = root.Join("abc").List(ctx)
	wantError(t, "List of a file", err, fs.ErrNotExist)
	wantError(t, "MoveTo", root.Join("ab").MoveTo(ctx, root.Join("abc")), fs.ErrNotExist)
	wantContent(t, root.Join("abc"), "x")
}

func listing(t *testing.T, root store.Path) {
	const awkward = "贷款 a+b%3A?#&=.csv"
	for _, name := range []string{"b", awkward, "a/deep/file", "a-1", ".hidden", "dt=20190731/x"} {
		write(t, root.Join(name), "12")
	}
	write(t, root.Join("_SUCCESS"), "")
	wantListing(t, root, ".hidden:2", "_SUCCESS:0", "a/", "a-1:2", "b:2", "dt=20190731/", awkward+":2")
	wantContent(t, root.Join(awkward), "12")
	wantContent(t, root.Join("_SUCCESS"), "")
	entries, err := root.List(t.Context())
	must(t, err)
	for _, listed := range entries {
		found, err := listed.Path.Stat(t.Context())
		must(t, err)
		if found.Dir != listed.Dir || found.Size != listed.Size || !found.Dir && (found.Modified.IsZero() || !found.Modified.Equal(listed.Modified)) {
			t.Errorf("Stat gives %v, List %v", found, listed)
		}
	}
}

func reading(t *testing.T, root store.Path) {
	content := make([]byte, 9<<20+17) // more than one part on S3
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	size := int64(len(content))
	path := root.Join("large")
	writer, err := path.Create(t.Context())
	must(t, err)
	for chunk := range slices.Chunk(content, 700_001) {
		_, err := writer.Write(chunk)
		must(t, err)
	}
	must(t, writer.Close())

	file, err := path.Open(t.Context())
	must(t, err)
	defer file.Close()
	if file.Size() != size {
		t.Fatalf("size %d, want %d", file.Size(), size)
	}
	if remote, ok := file.(interface{ IsRemote() bool }); !ok || remote.IsRemote() == path.IsLocal() {
		t.Errorf("%s does not tell its readers where it is", path)
	}
	var group errgroup.Group
	for _, span := range [][2]int64{{0, 1}, {0, 0}, {1<<20 - 5, 2 << 20}, {8<<20 - 1, 2}, {size - 8, 8}, {size - 3, 8}, {size, 1}, {size + 9, 1}} {
		group.Go(func() error {
			buffer := make([]byte, span[1])
			n, err := file.ReadAt(buffer, span[0])
			want := content[min(span[0], size):min(span[0]+span[1], size)]
			if !bytes.Equal(buffer[:n], want) || (err == io.EOF) != (n < len(buffer)) || err != nil && err != io.EOF {
				return errors.Join(fmt.Errorf("ReadAt %v gave %d bytes, want %d", span, n, len(want)), err)
			}
			return nil
		})
	}
	must(t, group.Wait())
	for _, offset := range []int64{0, 8<<20 + 1, size, size + 1} {
		stream, err := path.Stream(t.Context(), offset)
		must(t, err)
		got, err := io.ReadAll(stream)
		must(t, errors.Join(err, stream.Close()))
		if !bytes.Equal(got, content[min(offset, size):]) {
			t.Errorf("Stream from %d gave other bytes, %d of them", offset, len(got))
		}
	}

	for _, size := range []int{1 << 20, 8 << 20} { // ends with a block or a part
		write(t, root.Join("even"), string(content[:size]))
		wantContent(t, root.Join("even"), string(content[:size]))
	}

	write(t, path, "replaced")
	buffer := make([]byte, 8)
	if _, err := file.ReadAt(buffer, 0); err == io.EOF || err == nil && !bytes.Equal(buffer, content[:8]) {
		t.Errorf("an open file gave %q, %v after it was replaced", buffer, err)
	}
}

func wholeOrAbsent(t *testing.T, root store.Path) {
	path := root.Join("file")
	write(t, path, "old")
	for _, size := range []int{5, 9 << 20} {
		writer, err := path.Create(t.Context())
		must(t, err)
		_, err = writer.Write(make([]byte, size))
		must(t, err)
		wantContent(t, path, "old")
		writer.Abort()
		wantError(t, "Close after Abort", writer.Close(), fs.ErrClosed)
		wantListing(t, root, "file:3")
	}
	writer, err := path.Create(t.Context())
	must(t, err)
	_, err = io.WriteString(writer, "newer")
	must(t, errors.Join(err, writer.Close()))
	writer.Abort()
	wantContent(t, path, "newer")
}

func createIfAbsent(t *testing.T, root store.Path) {
	write(t, root.Join("plain"), "old")
	wantError(t, "over a file", root.Join("plain").CreateIfAbsent(t.Context(), []byte("new")), fs.ErrExist)
	wantContent(t, root.Join("plain"), "old")
	path := root.Join("new", "contested")
	for range 5 {
		var group errgroup.Group
		winners := make(chan string, 8)
		for racer := range cap(winners) {
			group.Go(func() error {
				content := strings.Repeat(fmt.Sprint(racer), 1000)
				if err := path.CreateIfAbsent(t.Context(), []byte(content)); err == nil {
					winners <- content
				} else if !errors.Is(err, fs.ErrExist) {
					return err
				}
				return nil
			})
		}
		must(t, group.Wait())
		if len(winners) != 1 {
			t.Fatalf("%d callers made the file", len(winners))
		}
		wantContent(t, path, <-winners)
		wantListing(t, path.Dir(), "contested:1000")
		must(t, path.Remove(t.Context()))
	}
}

func moving(t *testing.T, root store.Path) {
	ctx := t.Context()
	origin, target := root.Join("origin"), root.Join("new", "folder", "target")
	write(t, origin, "first")
	must(t, origin.MoveTo(ctx, target))
	wantContent(t, target, "first")

	write(t, origin, "second")
	mover := target.MovingFrom(origin)
	wantContent(t, mover, "second")
	file, err := mover.Open(ctx)
	must(t, err)
	defer file.Close()
	stream, err := mover.Stream(ctx, 2)
	must(t, err)
	defer stream.Close()
	must(t, origin.MoveTo(ctx, target))
	wantListing(t, root, "new/")
	wantContent(t, mover, "second")
	head := make([]byte, 2)
	_, err = file.ReadAt(head, 0)
	must(t, err)
	tail, err := io.ReadAll(stream)
	must(t, err)
	if got := string(head) + string(tail); got != "second" {
		t.Errorf("handles opened before the move read %q", got)
	}
}

func removing(t *testing.T, root store.Path) {
	path := root.Join("folder", "file")
	write(t, path, "kept")
	must(t, path.Dir().Remove(t.Context()))
	wantContent(t, path, "kept")
	for _, p := range []store.Path{path, path, path.Dir(), path.Dir()} {
		must(t, p.Remove(t.Context()))
	}
	must(t, root.Sync(t.Context(), ".", "folder"))
	wantListing(t, root)
}

func cancelling(t *testing.T, root store.Path) {
	write(t, root.Join("file"), "x")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := root.List(ctx)
	wantError(t, "List", err, context.Canceled)
	wantError(t, "Remove", root.Join("file").Remove(ctx), context.Canceled)
	wantError(t, "CreateIfAbsent", root.Join("other").CreateIfAbsent(ctx, nil), context.Canceled)
	wantListing(t, root, "file:1")
}
