// Package manifests renders the objects that every cluster starts with, and reads those that users add.
package manifests

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/installer/installer/data"
	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

// Values are what the manifests are rendered from.
type Values struct {
	Config            *installconfig.Config
	Site              api.Site
	Release           api.Release
	ClusterID         string
	InfraID           string
	KubeadminPassword string
	Invoker           string
	// Masters and Workers count the machines as their manifests have them.
	Masters, Workers int
	// APIServingCA and KubeletCA are PEM certificates.
	APIServingCA, KubeletCA []byte
}

// view is what a template sees. Users edit templates, so a field is never renamed.
type view struct {
	ClusterID, InfraID, ClusterDomain string
	Platform, Invoker, Version        string
	Masters, Workers                  int
	Network                           api.Network
	NetworkType                       string
	HostPrefix                        int
	CoreDNSImage                      string
	KubeadminID, KubeadminSecret      string
	// IngressImage and MetricsImage are kept for the templates that users made from the first release's. They are empty while their add-ons are off.
	IngressImage, MetricsImage string
	// APIServingCA and KubeletCA are in base64.
	APIServingCA, KubeletCA string
	// SSHKeys has one public key on each line.
	SSHKeys string
	// InstallConfig is the config as YAML, without secrets.
	InstallConfig string
	// MasterTaints has the keys of the taints that the masters can have.
	MasterTaints []string
	// Settings is the config's platform, and Proxy its proxy or nil. A proxy's URL may hold a password.
	Settings installconfig.Platform
	Proxy    *installconfig.Proxy
	// Monitoring has Alertmanager's config, which may hold secrets.
	Monitoring installconfig.Monitoring

	addons  []string
	release api.Release
}

// Has reports whether the add-on of a folder is on.
func (v view) Has(name string) bool { return slices.Contains(v.addons, name) }

// Image returns that of a component of the release.
func (v view) Image(name string) (string, error) {
	component, ok := v.release.Component(name)
	if !ok {
		return "", fmt.Errorf("release %s has no %s", v.release.Version, name)
	}
	return component.Image, nil
}

// File returns one of an add-on's folder, such as "monitoring/rules.yaml", which is no template.
func (view) File(name string) (string, error) {
	text, err := data.FS.ReadFile("addons/" + name)
	return string(text), err
}

const addonPrefix = "templates/addon-"

var functions = template.FuncMap{
	"fields": strings.Fields,
	// mebibytes gives a percentage of a quantity.
	"mebibytes": func(percent int64, quantity string) (int64, error) {
		size, err := resource.ParseQuantity(quantity)
		return size.Value() >> 20 * percent / 100, err
	},
	"digest": func(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) },
	// A JSON string is a YAML string, whatever it holds.
	"quote": func(text string) (string, error) {
		quoted, err := json.Marshal(text)
		return string(quoted), err
	},
	"indent": func(width int, text string) string {
		margin := strings.Repeat(" ", width)
		return margin + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+margin)
	},
}

// Templates returns the built-in templates as the files of templates/.
func Templates() []api.File {
	// Reading what is embedded cannot fail.
	entries, _ := fs.ReadDir(data.FS, "manifests")
	templates := make([]api.File, len(entries))
	for i, entry := range entries {
		text, _ := data.FS.ReadFile("manifests/" + entry.Name())
		templates[i] = api.File{Path: "templates/" + entry.Name(), Data: text}
	}
	for _, a := range addon.All() {
		if text := a.Template(); text != nil {
			templates = append(templates, api.File{Path: addonPrefix + a.Name + ".yaml", Data: text})
		}
	}
	slices.SortFunc(templates, func(a, b api.File) int { return strings.Compare(a.Path, b.Path) })
	return templates
}

// Render turns templates into files of the same names: in openshift/ if the name starts with "99_", else in manifests/.
// A template that renders to nothing gives no file.
func Render(templates []api.File, v Values) ([]api.File, error) {
	view, err := newView(v)
	if err != nil {
		return nil, err
	}
	var files []api.File
	for _, file := range templates {
		text, err := input.Text(file.Data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, err)
		}
		parsed, err := template.New(file.Path).Funcs(functions).Parse(string(text))
		if err != nil {
			return nil, err
		}
		var out rendering
		if err := parsed.Execute(&out, view); errors.Is(err, input.ErrTooLarge) {
			return nil, fmt.Errorf("%s: once it is rendered, %w", file.Path, err)
		} else if err != nil {
			return nil, err
		}
		if len(bytes.TrimSpace(out.Bytes())) > 0 {
			files = append(files, api.File{Path: renderedPath(file.Path), Data: out.Bytes()})
		}
	}
	return files, nil
}

// rendering stops a template that writes more than a manifest may hold.
type rendering struct{ bytes.Buffer }

func (r *rendering) Write(p []byte) (int, error) {
	if r.Len()+len(p) > input.MaxFile {
		return 0, input.TooLarge(input.MaxFile)
	}
	return r.Buffer.Write(p)
}

func renderedPath(template string) string {
	name := strings.TrimPrefix(template, "templates/")
	if strings.HasPrefix(name, "99_") {
		return path.Join("openshift", name)
	}
	return path.Join("manifests", name)
}

func newView(v Values) (view, error) {
	config, err := yaml.Marshal(v.Config.Redacted())
	if err != nil {
		return view{}, err
	}
	coreDNS, ok := v.Release.Component("coredns")
	if !ok {
		return view{}, fmt.Errorf("release %s has no coredns", v.Release.Version)
	}
	// The release has only the components of the add-ons that are on.
	ingress, _ := v.Release.Component("traefik")
	metrics, _ := v.Release.Component("metrics-server")
	id, secret, _ := strings.Cut(v.KubeadminPassword, ".")
	taints := []string{"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"}
	for _, taint := range v.Config.ControlPlane.Taints {
		taints = append(taints, taint.Key)
	}
	return view{
		addons:          addon.On(v.Config.Platform.Name(), v.Config.Addons),
		Settings:        v.Config.Redacted().Platform,
		Proxy:           v.Config.Proxy,
		Monitoring:      v.Config.Monitoring,
		release:         v.Release,
		MasterTaints:    slices.Compact(slices.Sorted(slices.Values(taints))),
		ClusterID:       v.ClusterID,
		InfraID:         v.InfraID,
		ClusterDomain:   v.Config.ClusterDomain(),
		Platform:        v.Config.Platform.Name(),
		Invoker:         v.Invoker,
		Version:         v.Release.Version,
		Masters:         v.Masters,
		Workers:         v.Workers,
		Network:         v.Config.Network(v.Site),
		NetworkType:     v.Config.Networking.NetworkType,
		HostPrefix:      v.Config.Networking.ClusterNetwork[0].HostPrefix,
		CoreDNSImage:    coreDNS.Image,
		KubeadminID:     id,
		KubeadminSecret: secret,
		InstallConfig:   string(config),
		SSHKeys:         strings.Join(v.Config.SSHKeys(), "\n"),
		IngressImage:    ingress.Image,
		MetricsImage:    metrics.Image,
		APIServingCA:    base64.StdEncoding.EncodeToString(v.APIServingCA),
		KubeletCA:       base64.StdEncoding.EncodeToString(v.KubeletCA),
	}, nil
}
