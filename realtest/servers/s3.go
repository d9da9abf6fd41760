//go:build real

package servers

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const s3User, s3Password = "dayclose", "a-password-for-tests"

// S3 is a MinIO server with one empty bucket.
type S3 struct {
	*Process
	// URL is the bucket, as s3://name.
	URL string
	// Env has the AWS variables, as NAME=value, that lead to this server and to no other.
	Env []string
}

// StartS3 starts the server, and sets Env in the test's own environment too.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	address, home := "127.0.0.1:"+FreePort(t), t.TempDir()
	cmd := exec.Command(Installed(t, "minio", "bin", "minio"), "server", "--quiet", "--address", address, t.TempDir())
	cmd.Env = []string{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "MINIO_ROOT_USER=" + s3User, "MINIO_ROOT_PASSWORD=" + s3Password,
		"MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_CI_CD=on",
	}
	s := &S3{Process: Start(t, cmd), URL: "s3://lake", Env: []string{
		"AWS_ENDPOINT_URL=http://" + address, "AWS_ENDPOINT_URL_S3=", "AWS_REGION=us-east-1", "AWS_PROFILE=",
		"AWS_ACCESS_KEY_ID=" + s3User, "AWS_SECRET_ACCESS_KEY=" + s3Password, "AWS_SESSION_TOKEN=",
		"AWS_CONFIG_FILE=" + filepath.Join(home, "none"), "AWS_SHARED_CREDENTIALS_FILE=" + filepath.Join(home, "none"),
	}}
	for _, setting := range s.Env {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	s.Await("MinIO", func() bool {
		response, err := http.Get("http://" + address + "/minio/health/cluster")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(s3User, s3Password, "")})
	check(t, err)
	check(t, client.MakeBucket(t.Context(), "lake", minio.MakeBucketOptions{}))
	return s
}
