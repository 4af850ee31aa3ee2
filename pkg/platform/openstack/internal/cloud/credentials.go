package cloud

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/utils/v2/openstack/clientconfig"
)

const whereToLook = "clouds.yaml is looked for at OS_CLIENT_CONFIG_FILE, in this folder, in ~/.config/openstack and in /etc/openstack"

// Location is a cloud's name in clouds.yaml, which is empty for the OS_* variables, and a region.
type Location struct{ Name, Region string }

// Complete fills in what the environment and clouds.yaml say, without calling the cloud.
func (l Location) Complete() Location {
	l.Name = cmp.Or(l.Name, os.Getenv("OS_CLOUD"))
	entry, _ := l.entry() // Open reports what is wrong with the file
	l.Region = cmp.Or(l.Region, entry.RegionName, os.Getenv("OS_REGION_NAME"))
	return l
}

func (l Location) String() string {
	if l.Name == "" {
		return "the cloud of the OS_* variables"
	}
	return "cloud " + l.Name
}

// Names lists the clouds in clouds.yaml, if there is one.
func Names() ([]string, error) {
	entries, err := clientconfig.LoadCloudsYAML()
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("reading clouds.yaml: %w", err)
	}
	return slices.Sorted(maps.Keys(entries)), nil
}

func (l Location) options() *clientconfig.ClientOpts {
	return &clientconfig.ClientOpts{Cloud: l.Name, RegionName: l.Region}
}

// entry is the cloud's part of clouds.yaml and secure.yaml.
func (l Location) entry() (clientconfig.Cloud, error) {
	if l.Name == "" {
		return clientconfig.Cloud{}, nil
	}
	names, err := Names()
	switch {
	case err != nil:
		return clientconfig.Cloud{}, err
	case len(names) == 0:
		return clientconfig.Cloud{}, fmt.Errorf("there is no clouds.yaml that has %s; %s", l, whereToLook)
	case !slices.Contains(names, l.Name):
		return clientconfig.Cloud{}, fmt.Errorf("clouds.yaml has no %s; choose one of %s", l, strings.Join(names, ", "))
	}
	entry, err := clientconfig.GetCloudFromYAML(l.options())
	if err != nil {
		return clientconfig.Cloud{}, err
	}
	return *entry, nil
}

// credentials say how to reach a cloud, and as whom.
type credentials struct {
	auth                      gophercloud.AuthOptions
	availability              gophercloud.Availability
	caFile, certFile, keyFile string
	insecure                  bool
}

func (l Location) credentials() (credentials, error) {
	if l.Name == "" && os.Getenv("OS_AUTH_URL") == "" {
		return credentials{}, fmt.Errorf("no OpenStack credentials: name a cloud of your clouds.yaml, or set OS_AUTH_URL and the other OS_* variables; %s", whereToLook)
	}
	entry, err := l.entry()
	if err != nil {
		return credentials{}, err
	}
	auth, err := clientconfig.AuthOptions(l.options())
	if err != nil {
		return credentials{}, fmt.Errorf("the credentials for %s are incomplete: %w", l, err)
	}
	auth.AllowReauth = auth.TokenID == ""
	c := credentials{
		auth:         *auth,
		availability: clientconfig.GetEndpointType(cmp.Or(entry.EndpointType, os.Getenv("OS_INTERFACE"))),
		caFile:       cmp.Or(entry.CACertFile, os.Getenv("OS_CACERT")),
		certFile:     cmp.Or(entry.ClientCertFile, os.Getenv("OS_CERT")),
		keyFile:      cmp.Or(entry.ClientKeyFile, os.Getenv("OS_KEY")),
		insecure:     entry.Verify != nil && !*entry.Verify,
	}
	// OpenTofu reads these files too, from another folder.
	for _, file := range []*string{&c.caFile, &c.certFile, &c.keyFile} {
		if *file, err = absolute(*file); err != nil {
			return credentials{}, err
		}
	}
	return c, nil
}

func absolute(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(path)
}

func (c credentials) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: c.insecure}
	if c.caFile != "" {
		bundle, err := os.ReadFile(c.caFile)
		if err != nil {
			return nil, fmt.Errorf("reading the cloud's CA (cacert or OS_CACERT): %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(bundle) {
			return nil, fmt.Errorf("the cloud's CA (cacert or OS_CACERT) is %s, which holds no PEM certificate", c.caFile)
		}
	}
	if c.certFile != "" {
		pair, err := tls.LoadX509KeyPair(c.certFile, cmp.Or(c.keyFile, c.certFile))
		if err != nil {
			return nil, fmt.Errorf("reading your client certificate (cert and key, or OS_CERT and OS_KEY): %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
