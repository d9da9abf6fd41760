package store_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dayclose/internal/store"
	"dayclose/internal/usage"
)

// isolate hides the machine's own AWS and Hadoop settings.
func isolate(t testing.TB) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "HADOOP_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
	hadoopConf(t, "fs.defaultFS=hdfs://lake", "dfs.nameservices=lake", "dfs.namenode.rpc-address.lake=127.0.0.1:1")
}

func hadoopConf(t testing.TB, settings ...string) {
	dir, xml := t.TempDir(), ""
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		xml += "<property><name>" + name + "</name><value>" + value + "</value></property>"
	}
	if err := os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte("<configuration>"+xml+"</configuration>"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HADOOP_CONF_DIR", dir)
}

func TestResolve(t *testing.T) {
	isolate(t)
	here, err := os.Getwd()
	must(t, err)
	for text, want := range map[string]string{
		"a/../b/":                  here + "/b",
		"file:///a/t=1%3A2":        "/a/t=1%3A2",
		"file:/a":                  "/a",
		"S3A://lake/a//b?/":        "s3://lake/a/b?",
		"s3://lake":                "s3://lake/",
		"hdfs:///a":                "hdfs://lake/a",
		"hdfs:/a":                  "hdfs://lake/a",
		"hdfs://localhost/a":       "hdfs://localhost:8020/a",
		"hdfs://localhost:90/me@x": "hdfs://localhost:90/me@x",
	} {
		if got := resolve(t, text).String(); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
	if !resolve(t, "hdfs:///a").Contains(resolve(t, "hdfs://lake/a/b")) || resolve(t, "s3://lake/a").Contains(resolve(t, "/a/b")) {
		t.Error("Contains confuses stores")
	}
	for _, text := range []string{
		"", "gs://lake/a", "s3:///a", "s3:/lake/a", "file://host/a", "s3://id:hunter2@lake/a", "s3://id:hunter2/x@lake/a", "ftp://u:hunter2@h",
	} {
		if _, err := new(store.Resolver).Resolve(text); !usage.Is(err) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func FuzzResolve(f *testing.F) {
	isolate(f)
	for _, seed := range []string{"a/b", "file:///a", "s3://lake/a/../b", "hdfs://h:1/a@b", "s3://a:b/c@d", "://"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if path, err := new(store.Resolver).Resolve(text); err == nil && resolve(t, path.String()).String() != path.String() {
			t.Errorf("%q gives %s, which resolves to another path", text, path)
		}
	})
}

func TestKerberosWithoutATicketSaysWhatToDo(t *testing.T) {
	isolate(t)
	hadoopConf(t, "hadoop.security.authentication=kerberos")
	dir := resolve(t, t.TempDir())
	must(t, dir.Join("krb5.conf").WriteAll(t.Context(), []byte("[libdefaults]\ndefault_realm = LAKE\n")))
	must(t, dir.Join("cut").WriteAll(t.Context(), []byte{5, 4, 0}))
	t.Setenv("KRB5_CONFIG", dir.Join("krb5.conf").String())
	for _, cache := range []string{"FILE:" + dir.Join("none").String(), dir.Join("cut").String(), "KEYRING:persistent:1"} {
		t.Setenv("KRB5CCNAME", cache)
		_, err := new(store.Resolver).Resolve("hdfs://127.0.0.1:1/a")
		wantMessage(t, err, "run kinit")
	}
}
