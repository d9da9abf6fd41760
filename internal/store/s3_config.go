package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"gopkg.in/ini.v1"

	"dayclose/internal/usage"
)

var errNoCredentials = errors.New("no usable S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
	"check the profile in ~/.aws/credentials, or allow the machine's own role with --instance-role")

func openS3(bucket string, instanceRole bool) (Backend, error) {
	if err := s3utils.CheckValidBucketName(bucket); err != nil {
		return nil, usage.Errorf("%w; the form is s3://bucket/path, with the server in AWS_ENDPOINT_URL", err)
	}
	profile, err := awsProfile()
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"),
		profile["endpoint_url"], "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" ||
		endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		// Not quoted, as it may hold a password.
		return nil, errors.New("AWS_ENDPOINT_URL must be https://host[:port] or http://host[:port], without a user or a path")
	}
	keys := &s3Keys{Providers: []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}}
	if instanceRole {
		keys.Providers = append(keys.Providers, &credentials.IAM{})
	}
	options := &minio.Options{
		Creds:      credentials.New(keys),
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profile["region"]),
		MaxRetries: 1, // retry covers broken bodies too
	}
	if profile["addressing_style"] == "virtual" {
		options.BucketLookup = minio.BucketLookupDNS
	}
	core, err := minio.NewCore(endpoint.Host, options)
	if err != nil {
		return nil, err
	}
	return &s3{core: core, bucket: bucket, keys: keys}, nil
}

// awsProfile returns the chosen profile's settings from the AWS config file.
// Those nested under "s3 =" come out like any other.
func awsProfile() (map[string]string, error) {
	home, _ := os.UserHomeDir() // without a home there is no such file
	name := cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config"))
	config, err := ini.Load(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, err
	} else if err != nil {
		// The parser's message quotes the line, which may hold a key.
		return nil, fmt.Errorf("%s has a line that is neither [section] nor name = value", name)
	}
	profile := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	if profile != "default" || config.HasSection("profile default") {
		profile = "profile " + profile
	}
	return config.Section(profile).KeysHash(), nil
}

// s3Keys is a chain of providers that fails where it would go on anonymously,
// and remembers the secrets that errors must not show.
type s3Keys struct {
	credentials.Chain
	last atomic.Pointer[credentials.Value]
}

func (k *s3Keys) RetrieveWithCredContext(context *credentials.CredContext) (credentials.Value, error) {
	value, err := k.Chain.RetrieveWithCredContext(context)
	if err != nil || value.AccessKeyID == "" || value.SecretAccessKey == "" {
		return credentials.Value{}, errNoCredentials
	}
	k.last.Store(&value)
	return value, nil
}

// IsExpired also holds until the keys are whole, so that each request fails alike.
func (k *s3Keys) IsExpired() bool { return k.last.Load() == nil || k.Chain.IsExpired() }

// redact covers servers and proxies that quote the request in their answer.
func (k *s3Keys) redact(message string) string {
	if value := k.last.Load(); value != nil {
		for _, secret := range []string{value.SecretAccessKey, value.SessionToken} {
			if secret != "" {
				message = strings.ReplaceAll(message, secret, "[secret]")
			}
		}
	}
	return message
}
