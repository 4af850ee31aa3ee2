package ignition

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"path"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/installer/installer/data"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
)

// File modes.
const (
	public = 0o644
	secret = 0o600
)

// view is what the templates in data/node and data/systemd see.
type view struct {
	Bootstrap, Afterburn, OIDC, SELinux, Reserve bool
	// BehindBalancer is set on a master that reaches only itself at api-int.
	BehindBalancer bool

	Pool         string
	Release      api.Release
	Taints       []installconfig.Taint
	FeatureGates string
	APIFlags     []string
	Domain       string
	Network      api.Network
	HostPrefix   int
	PauseImage   string
	AgentURL     string
	Staged       api.StagedRelease
	Token        string
	// EncryptionKeys has the one that encrypts first.
	EncryptionKeys    []pki.EncryptionKey
	StandbyAccountKey bool
	// EtcdPort is where the API server finds etcd on the loopback address.
	EtcdPort                   int
	ShutdownDelay, StopTimeout time.Duration
	// Server and Pair are set for each kubeconfig.
	Server, Pair string
}

// Component is for templates, which cannot take two results.
func (v view) Component(name string) api.Component {
	c, _ := v.Release.Component(name)
	return c
}

var functions = template.FuncMap{
	"quote":  strconv.Quote,
	"base64": base64.StdEncoding.EncodeToString,
	// systemd reads Go's escapes, and expands specifiers and variables even within quotes.
	"argument": func(text string) string {
		return strings.NewReplacer("%", "%%", "$", "$$").Replace(strconv.Quote(text))
	},
}

// builder collects one machine's config. It keeps its errors for the end, so that a role reads as a list.
type builder struct {
	config types.Config
	view   view
	err    error
}

func (b *builder) file(name string, mode int, content []byte) {
	b.source(name, mode, dataURL(content))
}

// programFolder has Ignition make a folder, which gives it the SELinux label that lets its programs run.
func (b *builder) programFolder(name string) {
	b.config.Storage.Directories = append(b.config.Storage.Directories, types.Directory{Node: types.Node{Path: name}})
}

func (b *builder) source(name string, mode int, url *string) {
	b.config.Storage.Files = append(b.config.Storage.Files, types.File{
		Node:          types.Node{Path: name, Overwrite: util.BoolToPtr(true)},
		FileEmbedded1: types.FileEmbedded1{Mode: &mode, Contents: types.Resource{Source: url}},
	})
}

func jsonFile[T api.AgentConfig | api.BootstrapConfig | api.GatewayConfig | api.StagedRelease | api.Retiring](b *builder, name string, value T) {
	content, err := json.Marshal(value)
	b.err = errors.Join(b.err, err)
	b.file(name, secret, content)
}

// configFile renders data/node/<name> into the machine's config folder.
func (b *builder) configFile(name string, mode int) {
	b.file(path.Join(api.ConfigDir, name), mode, b.render("node/"+name))
}

// kubeconfig points a component at the API with a file that holds its certificate and key.
func (b *builder) kubeconfig(component, pair string) {
	b.view.Server, b.view.Pair = api.BalancedAPI, pair
	b.file(path.Join(api.ConfigDir, component+".kubeconfig"), public, b.render("node/client.kubeconfig"))
}

// units adds units from data/systemd. Those with an [Install] section are enabled.
func (b *builder) units(names ...string) {
	for _, name := range names {
		text := b.render("systemd/" + name)
		unit := types.Unit{Name: name, Contents: util.StrToPtr(string(text))}
		if bytes.Contains(text, []byte("[Install]")) {
			unit.Enabled = util.BoolToPtr(true)
		}
		b.unit(unit)
	}
}

func (b *builder) unit(unit types.Unit) {
	b.config.Systemd.Units = append(b.config.Systemd.Units, unit)
}

func (b *builder) render(name string) []byte {
	var out bytes.Buffer
	parsed, err := template.New(path.Base(name)).Funcs(functions).ParseFS(data.FS, name)
	if err == nil {
		err = parsed.Execute(&out, b.view)
	}
	b.err = errors.Join(b.err, err)
	return out.Bytes()
}

func (b *builder) encode() ([]byte, error) {
	if b.err != nil {
		return nil, b.err
	}
	return encode(b.config)
}

const dataURLPrefix = "data:;base64,"

func dataURL(content []byte) *string {
	return util.StrToPtr(dataURLPrefix + base64.StdEncoding.EncodeToString(content))
}
