//go:build real

package realtest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"dayclose/internal/publish/publishtest"
	"dayclose/internal/store"
	"dayclose/internal/store/storetest"
	"dayclose/realtest/servers"
)

func storePath(t *testing.T, text string) store.Path {
	t.Helper()
	path, err := new(store.Resolver).Resolve(text)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// checkStore runs what every store must pass. Local disk meets every fault at every step in the unit tests.
func checkStore(t *testing.T, url string, stride int) {
	t.Run("conforms", func(t *testing.T) { storetest.Conform(t, storePath(t, url+"/conform")) })
	publishing := publishtest.At(t, url+"/publish")
	t.Run("racing commits", func(t *testing.T) { publishing.Race(t, 10) })
	t.Run("overlapping runs", func(t *testing.T) { publishing.Crowd(t, 4) })
	t.Run("crashes", func(t *testing.T) { publishing.FailEach(t, storetest.Crash, stride) })
	t.Run("overtaken runs", func(t *testing.T) { publishing.Overtake(t, 2*stride) })
}

func TestStorageOnMinIO(t *testing.T) {
	server := servers.StartS3(t)
	checkStore(t, server.URL, 2)
	t.Run("wrong password", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
		_, err := storePath(t, server.URL).List(t.Context())
		if !errors.Is(err, fs.ErrPermission) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	})
}

func TestStorageOnHDFS(t *testing.T) {
	cluster := servers.StartHDFS(t)
	t.Setenv("HADOOP_CONF_DIR", cluster.ConfDir)
	url := "hdfs://" + cluster.NameService
	checkStore(t, url, 4)

	t.Run("another user", func(t *testing.T) {
		t.Setenv("HADOOP_USER_NAME", "guest")
		if err := storePath(t, url+"/conform/theirs").WriteAll(t.Context(), nil); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("a file that is still open", func(t *testing.T) {
		client, err := hdfs.New(cluster.Active)
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		writer, err := client.Create("/open")
		if err != nil {
			t.Fatal(err)
		}
		defer writer.Close()
		_, err = writer.Write([]byte("rows that the name node has not counted"))
		if err := errors.Join(err, writer.Sync()); err != nil {
			t.Fatal(err)
		}
		if got, err := storePath(t, url+"/open").ReadAll(t.Context()); err == nil || !strings.Contains(err.Error(), "still writing") {
			t.Errorf("read %q, %v", got, err)
		}
	})

	content := bytes.Repeat([]byte("0123456789"), 300_000)
	path := storePath(t, "hdfs:///failover")
	if err := path.WriteAll(t.Context(), content); err != nil {
		t.Fatal(err)
	}
	stream, err := path.Stream(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	cluster.Failover()
	if got, err := path.ReadAll(t.Context()); err != nil || !bytes.Equal(got, content) {
		t.Errorf("after a failover: %d bytes, %v", len(got), err)
	}
	if _, err := stream.Read(make([]byte, 10)); err != nil {
		t.Fatal(err)
	}
	cluster.Stop()
	if n, err := io.Copy(io.Discard, stream); err == nil || !strings.Contains(err.Error(), "gave up after") {
		t.Errorf("after the cluster stopped: %d bytes, %v", n, err)
	}
}
