package store

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"

	"github.com/minio/minio-go/v7"
)

// s3PartSize is all the memory that an upload holds. S3 allows 10,000 parts.
const s3PartSize, s3MaxParts = 8 << 20, 10_000

// contentMD5 lets the server refuse a body that was damaged on its way.
func contentMD5(content []byte) string {
	sum := md5.Sum(content)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func (s *s3) put(ctx context.Context, name string, content []byte, options minio.PutObjectOptions) error {
	options.DisableContentSha256 = true // chunked signing is missing from many S3 servers
	return s.call(ctx, func(ctx context.Context) error {
		_, err := s.core.PutObject(ctx, s.bucket, keyOf(name), bytes.NewReader(content), int64(len(content)), contentMD5(content), "", options)
		return err
	})
}

func (s *s3) putIfAbsent(ctx context.Context, name string, content []byte) error {
	var options minio.PutObjectOptions
	options.SetMatchETagExcept("*")
	if err := s.put(ctx, name, content, options); !errors.Is(err, errPrecondition) {
		return err
	}
	return fs.ErrExist
}

func (s *s3) CreateIfAbsent(ctx context.Context, name string, content []byte) error {
	if !s.conditional.Load() {
		if err := s.probeConditional(ctx, temporaryName(name)); err != nil {
			return err
		}
		s.conditional.Store(true)
	}
	return s.putIfAbsent(ctx, name, content)
}

// probeConditional finds out servers that accept If-None-Match and overwrite all
// the same, on which two runs at once would both commit.
func (s *s3) probeConditional(ctx context.Context, name string) error {
	if err := s.put(ctx, name, nil, minio.PutObjectOptions{}); err != nil {
		return err
	}
	defer func() { _ = s.Remove(ctx, name) }() // hidden and empty, so harmless if it stays
	switch err := s.putIfAbsent(ctx, name, nil); {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err == nil, errors.Is(err, errors.ErrUnsupported):
		return fmt.Errorf("%w: this S3 server lacks conditional writes (If-None-Match), which publishing needs; "+
			"upgrade it, or write to local disk or HDFS", errors.ErrUnsupported)
	default:
		return err
	}
}

func (s *s3) Create(ctx context.Context, name string) (Writer, error) {
	return &s3Writer{s3: s, ctx: ctx, name: name}, nil
}

// s3Writer sends a small file in one request, and a large one in parts.
type s3Writer struct {
	s3     *s3
	ctx    context.Context
	name   string
	buffer []byte
	upload string
	parts  []minio.CompletePart
}

func (w *s3Writer) Write(data []byte) (int, error) {
	for written := 0; written < len(data); {
		if len(w.buffer) == s3PartSize {
			if err := w.sendPart(); err != nil {
				return written, err
			}
		}
		n := min(len(data)-written, s3PartSize-len(w.buffer))
		w.buffer = append(w.buffer, data[written:written+n]...)
		written += n
	}
	return len(data), nil
}

func (w *s3Writer) sendPart() error {
	if len(w.parts) == s3MaxParts {
		return fmt.Errorf("a file on S3 is limited to %d GiB", s3PartSize*s3MaxParts>>30)
	}
	core, bucket, key := w.s3.core, w.s3.bucket, keyOf(w.name)
	options := minio.PutObjectPartOptions{Md5Base64: contentMD5(w.buffer), DisableContentSha256: true}
	return w.s3.call(w.ctx, func(ctx context.Context) (err error) {
		if w.upload == "" {
			if w.upload, err = core.NewMultipartUpload(ctx, bucket, key, minio.PutObjectOptions{}); err != nil {
				return err
			}
		}
		number := len(w.parts) + 1
		part, err := core.PutObjectPart(ctx, bucket, key, w.upload, number, bytes.NewReader(w.buffer), int64(len(w.buffer)), options)
		if err == nil {
			w.parts = append(w.parts, minio.CompletePart{PartNumber: number, ETag: part.ETag})
			w.buffer = w.buffer[:0]
		}
		return err
	})
}

func (w *s3Writer) Close() error {
	defer w.Abort()
	if w.upload == "" {
		return w.s3.put(w.ctx, w.name, w.buffer, minio.PutObjectOptions{})
	}
	if err := w.sendPart(); err != nil {
		return err
	}
	return w.s3.call(w.ctx, func(ctx context.Context) error {
		_, err := w.s3.core.CompleteMultipartUpload(ctx, w.s3.bucket, keyOf(w.name), w.upload, w.parts, minio.PutObjectOptions{})
		if err == nil {
			w.upload = ""
		}
		return err
	})
}

func (w *s3Writer) Abort() {
	w.buffer = nil
	if w.upload != "" {
		ctx, cancel := afterCancel(w.ctx)
		defer cancel()
		_ = w.s3.core.AbortMultipartUpload(ctx, w.s3.bucket, keyOf(w.name), w.upload) // its parts are invisible anyway
	}
}
