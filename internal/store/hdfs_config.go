package store

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
	kerberos "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"

	"dayclose/internal/usage"
)

const defaultNameNodePort = "8020"

// hdfsCluster returns the configuration, and the one spelling of host: a name
// service or host:port. So hdfs:///a and hdfs://lake/a are seen to overlap.
func hdfsCluster(host string) (hadoopconf.HadoopConf, string, error) {
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, "", fmt.Errorf("read Hadoop's configuration: %w", err)
	}
	if host == "" {
		defaultFS, err := url.Parse(cmp.Or(conf["fs.defaultFS"], conf["fs.default.name"]))
		if err != nil || defaultFS.Scheme != "hdfs" || defaultFS.Host == "" {
			return nil, "", usage.Errorf("hdfs:/// needs an hdfs:// fs.defaultFS in HADOOP_CONF_DIR; or write hdfs://host:port/path")
		}
		host = defaultFS.Host
	}
	if len(conf.NamenodesForNameservice(host)) == 0 && !hostAndPort.MatchString(host) {
		host += ":" + defaultNameNodePort
	}
	return conf, host, nil
}

func openHDFS(conf hadoopconf.HadoopConf, host string) (Backend, error) {
	options := hdfs.ClientOptionsFromConf(conf)
	if options.Addresses = conf.NamenodesForNameservice(host); len(options.Addresses) == 0 {
		options.Addresses = []string{host}
	}
	dial := (&net.Dialer{Timeout: 10 * time.Second}).DialContext
	options.NamenodeDialFunc, options.DatanodeDialFunc = dial, dial
	options.NamenodeReadTimeout, options.NamenodeWriteTimeout = patience, patience
	if err := identify(&options); err != nil {
		return nil, err
	}
	return &hdfsStore{options: options}, nil
}

// identify chooses who to be, as Hadoop's own client does.
func identify(options *hdfs.ClientOptions) (err error) {
	if options.KerberosClient == nil {
		if options.User = os.Getenv("HADOOP_USER_NAME"); options.User != "" {
			return nil
		}
		current, err := user.Current()
		if err != nil {
			return fmt.Errorf("%w; set HADOOP_USER_NAME", err)
		}
		options.User = current.Username
		return nil
	}
	if tokens := os.Getenv("HADOOP_TOKEN_FILE_LOCATION"); tokens != "" { // inside a YARN container
		if options.Token, err = hdfs.LoadDelegationTokenFile(tokens); err != nil {
			return fmt.Errorf("read HADOOP_TOKEN_FILE_LOCATION: %w", err)
		}
		return nil
	}
	if options.KerberosClient, err = kerberosClient(); err != nil {
		return fmt.Errorf("the cluster needs Kerberos: %w; run kinit with KRB5CCNAME=FILE:/path", err)
	}
	return nil
}

func kerberosClient() (client *kerberos.Client, err error) {
	settings, err := config.Load(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil && !errors.As(err, new(config.UnsupportedDirective)) {
		return nil, err
	}
	name := strings.TrimPrefix(cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid())), "FILE:")
	defer func() {
		if recover() != nil { // the library trusts the lengths in the file
			err = fmt.Errorf("%s is not a ticket cache", name)
		}
	}()
	tickets, err := credentials.LoadCCache(name)
	if err != nil {
		return nil, err
	}
	return kerberos.NewFromCCache(tickets, settings, kerberos.DisablePAFXFAST(true))
}
