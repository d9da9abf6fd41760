package store_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"dayclose/internal/store"
	"dayclose/internal/store/storetest"
)

// meddler stands between the client and the server.
type meddler func(w http.ResponseWriter, r *http.Request, server http.Handler)

// fakeS3 serves the bucket "lake" on loopback, with the given objects.
func fakeS3(t *testing.T, objects map[string]string, meddle meddler) {
	isolate(t)
	memory := s3mem.New()
	must(t, memory.CreateBucket("lake"))
	for key, content := range objects {
		_, err := memory.PutObject("lake", key, map[string]string{"Last-Modified": "Wed, 31 Jul 2019 00:00:00 GMT"},
			strings.NewReader(content), int64(len(content)), nil)
		must(t, err)
	}
	inner := gofakes3.New(memory).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { meddle(w, r, inner) }))
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_REGION", "us-east-1")
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
}

func honest(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) }

// cutOff ends each download after limit bytes: cleanly, without a length, or by dropping the connection.
func cutOff(limit int, cleanly bool) meddler {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		whole := httptest.NewRecorder()
		server.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		if r.Method == http.MethodGet && cleanly {
			w.Header().Del("Content-Length")
		}
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Bytes()[:min(limit, whole.Body.Len())])
	}
}

func TestS3Conforms(t *testing.T) {
	fakeS3(t, nil, honest)
	storetest.Conform(t, resolve(t, "s3://lake/test"))
}

func TestS3ResumesOrFailsWhenAConnectionDrops(t *testing.T) {
	const content = "each answer brings three bytes, so this takes more answers than there are retries"
	for _, cleanly := range []bool{false, true} {
		fakeS3(t, map[string]string{"file": content}, cutOff(3, cleanly))
		if got, err := resolve(t, "s3://lake/file").ReadAll(t.Context()); string(got) != content || err != nil {
			t.Errorf("read %q, %v", got, err)
		}

		fakeS3(t, map[string]string{"file": content}, cutOff(0, cleanly))
		_, streamErr := resolve(t, "s3://lake/file").ReadAll(t.Context())
		file, err := resolve(t, "s3://lake/file").Open(t.Context())
		must(t, err)
		_, rangeErr := file.ReadAt(make([]byte, 5), 1)
		_, listErr := resolve(t, "s3://lake").List(t.Context())
		for _, err := range []error{streamErr, rangeErr, listErr} {
			wantMessage(t, err, "gave up after 7 attempts")
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%v passes for the end of the file", err)
			}
		}
	}
}

func TestS3ListsEveryPageThroughThrottling(t *testing.T) {
	objects := map[string]string{"in/": "", "in/sub": "", "in/sub/x": "x", "in/sub_$folder$": ""}
	for i := range 2100 {
		objects[fmt.Sprintf("in/part-%04d", i)] = "x"
	}
	var requests atomic.Int32
	fakeS3(t, objects, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if requests.Add(1) == 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		server.ServeHTTP(w, r)
	})
	entries, err := resolve(t, "s3://lake/in").List(t.Context())
	must(t, err)
	if len(entries) != 2101 || entries[2099].Path.Base() != "part-2099" || !entries[2100].Dir || requests.Load() < 4 {
		t.Errorf("%d entries in %d requests", len(entries), requests.Load())
	}
}

func TestS3RefusesServersThatIgnoreHeaders(t *testing.T) {
	fakeS3(t, map[string]string{"file": "first"}, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		r.Header.Del("If-None-Match")
		r.Header.Del("Range")
		server.ServeHTTP(w, r)
	})
	path := resolve(t, "s3://lake/file")
	wantMessage(t, path.CreateIfAbsent(t.Context(), []byte("second")), "lacks conditional writes")
	if got, err := path.ReadAll(t.Context()); string(got) != "first" {
		t.Errorf("read %q, %v", got, err)
	}
	file, err := path.Open(t.Context())
	must(t, err)
	_, err = file.ReadAt(make([]byte, 2), 1)
	wantMessage(t, err, "ignored a Range")
}

func TestS3MissingBucketIsNotAMissingFile(t *testing.T) {
	fakeS3(t, nil, honest)
	if _, err := resolve(t, "s3://other/in").Stat(t.Context()); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestS3ErrorsHoldNoSecrets(t *testing.T) {
	fakeS3(t, nil, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprintf(w, "<Error><Code>InvalidToken</Code><Message>bad token %s</Message></Error>", r.Header.Get("X-Amz-Security-Token"))
	})
	t.Setenv("AWS_SESSION_TOKEN", "hunter3")
	_, denied := resolve(t, "s3://lake/in").List(t.Context())
	wantMessage(t, denied, "bad token [secret]")

	t.Setenv("AWS_ENDPOINT_URL", "http://id:hunter2@127.0.0.1:1")
	_, badEndpoint := new(store.Resolver).Resolve("s3://lake")
	must(t, resolve(t, os.Getenv("HOME")).Join(".aws", "config").WriteAll(t.Context(), []byte("[default]\nhunter2\n")))
	_, badConfig := new(store.Resolver).Resolve("s3://lake")
	for _, err := range []error{denied, badEndpoint, badConfig} {
		if err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v", err)
		}
	}
}

func TestS3Credentials(t *testing.T) {
	var authorization atomic.Value
	var roleRequests atomic.Int32
	fakeS3(t, nil, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Path == "/role" {
			roleRequests.Add(1)
			_, _ = io.WriteString(w, `{"AccessKeyId":"role-id","SecretAccessKey":"s","Expiration":"2999-01-01T00:00:00Z"}`)
			return
		}
		authorization.Store(r.Header.Get("Authorization"))
		server.ServeHTTP(w, r)
	})
	endpoint := os.Getenv("AWS_ENDPOINT_URL")
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", endpoint+"/role") // in place of the metadata service
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	wantSigner := func(resolver *store.Resolver, id, region string) {
		t.Helper()
		bucket, err := resolver.Resolve("s3://lake")
		must(t, err)
		_, err = bucket.List(t.Context())
		must(t, err)
		if got := authorization.Load().(string); !strings.Contains(got, "="+id+"/") || !strings.Contains(got, "/"+region+"/") {
			t.Errorf("signed with %s, want %s in %s", got, id, region)
		}
	}

	_, err := resolve(t, "s3://lake").List(t.Context())
	wantMessage(t, err, "no usable S3 credentials")
	if roleRequests.Load() > 0 || authorization.Load() != nil {
		t.Error("a request was made without credentials or leave")
	}
	wantSigner(&store.Resolver{InstanceRole: true}, "role-id", "us-east-1")

	aws := resolve(t, os.Getenv("HOME")).Join(".aws")
	must(t, aws.Join("credentials").WriteAll(t.Context(), []byte("[night]\naws_access_key_id = file-id\naws_secret_access_key = s\n")))
	must(t, aws.Join("config").WriteAll(t.Context(), []byte("[profile night]\nregion = cn-north-1\ns3 =\n  addressing_style = path\nendpoint_url = "+endpoint+"\n")))
	t.Setenv("AWS_PROFILE", "night")
	t.Setenv("AWS_REGION", "")
	wantSigner(new(store.Resolver), "file-id", "cn-north-1")
}
