package store

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"dayclose/internal/usage"
)

// Resolver turns text into Paths, and keeps one Backend for each store. The
// zero value is ready, and safe for concurrent use.
type Resolver struct {
	// InstanceRole lets S3 ask the machine's metadata service for credentials.
	InstanceRole bool
	// Wrap, if set, is put around each Backend. Tests inject faults with it.
	Wrap func(Backend) Backend
	// View, if set, holds the files still.
	View *View
	// Dir, if set, stands in for the working folder.
	Dir string

	mutex   sync.Mutex
	volumes map[string]*volume
}

// urlPattern splits by hand because the path is literal, as it is to Hadoop:
// Hive's folder names hold percent signs, and globs hold question marks.
var urlPattern = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z0-9+.-]*)://([^/]*)(.*)$`)

// oneSlash is Hadoop's short form, as in hdfs:/path. It keeps s3:/bucket from
// being taken for a local folder.
var oneSlash = regexp.MustCompile(`(?i)^(file|hdfs|s3[an]?):/([^/]|$)`)

// Resolve reads a local path or a file, s3 or hdfs URL. It contacts no server.
func (r *Resolver) Resolve(text string) (Path, error) {
	if text == "" {
		return Path{}, usage.Errorf("a path is empty")
	}
	parts := urlPattern.FindStringSubmatch(oneSlash.ReplaceAllString(text, "$1:///$2"))
	if parts == nil {
		if !filepath.IsAbs(text) {
			text = filepath.Join(r.Dir, text)
		}
		name, err := filepath.Abs(text)
		if err != nil {
			return Path{}, fmt.Errorf("find %s: %w", text, err)
		}
		return r.path("", name, openLocal)
	}
	scheme, host, name := strings.ToLower(parts[1]), parts[2], path.Clean("/"+parts[3])
	// A secret key may hold a slash, which puts its @ in the path.
	if strings.Contains(host, "@") || strings.Contains(host, ":") && strings.Contains(name, "@") && !hostAndPort.MatchString(host) {
		return Path{}, usage.Errorf("a %s:// URL holds a user or password; give credentials in the environment", scheme)
	}
	switch scheme {
	case "file":
		if host != "" && host != "localhost" {
			return Path{}, usage.Errorf("%s names a host; a local file is file:///path", text)
		}
		return r.path("", name, openLocal)
	case "s3", "s3a", "s3n":
		return r.path("s3://"+host, name, func() (Backend, error) { return openS3(host, r.InstanceRole) })
	case "hdfs":
		conf, host, err := hdfsCluster(host)
		if err != nil {
			return Path{}, err
		}
		return r.path("hdfs://"+host, name, func() (Backend, error) { return openHDFS(conf, host) })
	}
	return Path{}, usage.Errorf("%s:// is not a place for files; use a local path, s3:// or hdfs://", scheme)
}

var hostAndPort = regexp.MustCompile(`:\d+$`)

func (r *Resolver) path(prefix, name string, open func() (Backend, error)) (Path, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.volumes[prefix] == nil {
		backend, err := open()
		if err != nil {
			return Path{}, fmt.Errorf("%s: %w", prefix, err)
		}
		if r.Wrap != nil {
			backend = r.Wrap(backend)
		}
		if r.View != nil {
			backend = &viewed{Backend: backend, view: r.View, prefix: prefix}
		}
		if r.volumes == nil {
			r.volumes = map[string]*volume{}
		}
		r.volumes[prefix] = &volume{Backend: backend, prefix: prefix}
	}
	return Path{volume: r.volumes[prefix], name: name}, nil
}
