package store

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	s3RequestTime = 15 * time.Minute // ends an upload that stalls
	s3CopyLimit   = 5 << 30
)

// s3 is one bucket. A folder is a prefix that has an object below it.
type s3 struct {
	core        *minio.Core
	bucket      string
	keys        *s3Keys
	conditional atomic.Bool // the server is known to honour If-None-Match
}

func keyOf(name string) string { return strings.TrimPrefix(name, "/") }

func prefixOf(name string) string { return keyOf(strings.TrimSuffix(name, "/") + "/") }

// call makes a request, with retries.
func (s *s3) call(ctx context.Context, request func(context.Context) error) error {
	return retry(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, s3RequestTime)
		defer cancel()
		return s.interpret(request(ctx))
	})
}

var errPrecondition = errors.New("precondition failed")

// interpret turns the library's errors into this package's.
func (s *s3) interpret(err error) error {
	if err == nil || errors.Is(err, errNoCredentials) {
		return err
	}
	answer, answered := errors.AsType[minio.ErrorResponse](err)
	if !answered {
		plain := errors.New(s.keys.redact(err.Error()))
		if errors.As(err, new(*tls.CertificateVerificationError)) {
			return fmt.Errorf("%w; name the server's certificate authority in SSL_CERT_FILE", plain)
		}
		return transient{plain}
	}
	status := answer.StatusCode
	plain := fmt.Errorf("%s (HTTP %d)", s.keys.redact(answer.Error()), status)
	switch {
	case answer.Code == minio.NoSuchKey:
		return fs.ErrNotExist
	case status == http.StatusPreconditionFailed:
		return errPrecondition
	case status == http.StatusForbidden:
		return fmt.Errorf("%w: %w; check the S3 credentials and the bucket's policy", fs.ErrPermission, plain)
	case status == http.StatusNotImplemented:
		return fmt.Errorf("%w: %w", errors.ErrUnsupported, plain)
	case status == http.StatusInsufficientStorage:
		return plain
	case status >= 500, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout,
		slices.Contains([]string{"RequestTimeout", "InternalError", "SlowDown", "ConditionalRequestConflict"}, answer.Code):
		return transient{plain}
	}
	return plain
}

func (s *s3) head(ctx context.Context, name string) (object minio.ObjectInfo, err error) {
	if name == "/" {
		return object, fs.ErrNotExist
	}
	err = s.call(ctx, func(ctx context.Context) error {
		object, err = s.core.StatObject(ctx, s.bucket, keyOf(name), minio.StatObjectOptions{})
		return err
	})
	return object, err
}

func (s *s3) Stat(ctx context.Context, name string) (Info, error) {
	object, headErr := s.head(ctx, name)
	if headErr != nil && !errors.Is(headErr, fs.ErrNotExist) {
		return Info{}, headErr
	}
	if object.Size == 0 { // some tools mark a folder with an empty object of its name
		below, err := s.objects(ctx, name, 1)
		if err != nil {
			return Info{}, err
		}
		if len(below) > 0 || name == "/" {
			return Info{Name: path.Base(name), Dir: true}, nil
		}
	}
	return Info{Name: path.Base(name), Size: object.Size, Modified: object.LastModified}, headErr
}

// objects lists what is directly below name: all pages, unless limit is positive.
func (s *s3) objects(ctx context.Context, name string, limit int) (objects []minio.ObjectInfo, err error) {
	err = s.call(ctx, func(ctx context.Context) error {
		objects = nil
		for object := range s.core.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefixOf(name), MaxKeys: limit}) {
			if object.Err != nil {
				return object.Err
			}
			if objects = append(objects, object); len(objects) == limit {
				break
			}
		}
		return ctx.Err() // a cancelled listing just stops
	})
	return objects, err
}

func (s *s3) List(ctx context.Context, name string) ([]Info, error) {
	objects, err := s.objects(ctx, name, 0)
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 && name != "/" {
		return nil, fs.ErrNotExist
	}
	keys := make(map[string]bool, len(objects))
	for _, object := range objects {
		keys[object.Key] = true
	}
	var infos []Info
	for _, object := range objects {
		marksFolder := object.Key == prefixOf(name) || keys[object.Key+"/"] || strings.HasSuffix(object.Key, "_$folder$")
		if marksFolder && object.Size == 0 {
			continue
		}
		child, dir := strings.CutSuffix(strings.TrimPrefix(object.Key, prefixOf(name)), "/")
		if child == "" || child == "." || child == ".." {
			return nil, fmt.Errorf("the key %q cannot be spelled as a path; rename it", object.Key)
		}
		// Whole seconds, as Stat has them, so that the two can be compared.
		infos = append(infos, Info{Name: child, Dir: dir, Size: object.Size, Modified: object.LastModified.Truncate(time.Second)})
	}
	return infos, nil
}

func (s *s3) open(ctx context.Context, name string) (*remoteFile, error) {
	object, err := s.head(ctx, name)
	if err != nil {
		return nil, err
	}
	return &remoteFile{ctx: ctx, size: object.Size, fetch: func(start, end int64) (io.ReadCloser, error) {
		var options minio.GetObjectOptions
		if err := options.SetRange(start, end-1); err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(ctx)
		body, got, header, err := s.core.GetObject(ctx, s.bucket, keyOf(name), options)
		if err != nil {
			cancel()
			if minio.ToErrorResponse(err).StatusCode == http.StatusRequestedRangeNotSatisfiable {
				return nil, errChanged
			}
			return nil, s.interpret(err)
		}
		watched := watchedBody{ReadCloser: body, cancel: cancel}
		if got.ETag != object.ETag {
			return nil, errors.Join(errChanged, watched.Close())
		}
		if start > 0 && !strings.HasPrefix(header.Get("Content-Range"), fmt.Sprintf("bytes %d-", start)) {
			return nil, errors.Join(errors.New("the server ignored a Range header"), watched.Close())
		}
		return watched, nil
	}}, nil
}

// watchedBody fails a read that stalls.
type watchedBody struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b watchedBody) Read(buffer []byte) (int, error) {
	defer time.AfterFunc(patience, b.cancel).Stop()
	return b.ReadCloser.Read(buffer)
}

func (b watchedBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

func (s *s3) Open(ctx context.Context, name string) (File, error) { return s.open(ctx, name) }

func (s *s3) Stream(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	file, err := s.open(ctx, name)
	if err != nil {
		return nil, err
	}
	return file.from(offset), nil
}

func (s *s3) Move(ctx context.Context, from, to string) error {
	object, err := s.head(ctx, from)
	if err != nil {
		return err
	}
	source := minio.CopySrcOptions{Bucket: s.bucket, Object: keyOf(from)}
	target := minio.CopyDestOptions{Bucket: s.bucket, Object: keyOf(to)}
	err = s.call(ctx, func(ctx context.Context) (err error) {
		if object.Size > s3CopyLimit {
			_, err = s.core.ComposeObject(ctx, target, source)
		} else {
			_, err = s.core.Client.CopyObject(ctx, target, source)
		}
		return err
	})
	if err != nil {
		// Servers differ in how a copy fails when its source goes in the middle.
		if _, headErr := s.head(ctx, from); errors.Is(headErr, fs.ErrNotExist) {
			return headErr
		}
		return err
	}
	return s.Remove(ctx, from)
}

// Sync has nothing to do: what the server has answered lasts.
func (*s3) Sync(context.Context, []string) error { return nil }

func (s *s3) Remove(ctx context.Context, name string) error {
	if name == "/" {
		return nil
	}
	return s.call(ctx, func(ctx context.Context) error {
		return s.core.RemoveObject(ctx, s.bucket, keyOf(name), minio.RemoveObjectOptions{})
	})
}
