package installconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/installconfig/internal/schema"
	"github.com/installer/installer/pkg/installconfig/internal/yamltree"
)

// ownKubeletFields are those on which the cluster's trust and wiring rest.
var ownKubeletFields = []string{
	"address", "authentication", "authorization", "cgroupDriver", "clusterDNS", "clusterDomain", "containerRuntimeEndpoint",
	"enableServer", "podCIDR", "port", "providerID", "readOnlyPort", "registerNode", "registerWithTaints", "resolvConf",
	"rotateCertificates", "serverTLSBootstrap", "tlsCertFile", "tlsPrivateKeyFile",
}

// checkKubeletFields refuses the fields that came with a later minor than the config names.
func (c *Config) checkKubeletFields(r *report) {
	check := func(path string, pool Pool) {
		var fields map[string]json.RawMessage
		if json.Unmarshal(pool.Kubelet, &fields) != nil {
			return
		}
		for _, minor := range lock.Embedded().Minors {
			for _, name := range minor.NewKubeletFields {
				if fields[name] != nil && versions.MinorsApart(c.Kubernetes.Version, minor.Name()) > 0 {
					r.errorf(path+".kubelet."+name, "needs kubernetes.version to be %s or later", minor.Name())
				}
			}
		}
	}
	check("controlPlane", c.ControlPlane)
	for i, pool := range c.Compute {
		check(schema.Index("compute", i), pool)
	}
}

// kubelet reads a part of a KubeletConfiguration by the rules of the rest of the file, and returns it as JSON.
func (d decoder) kubelet(path string, node *yamltree.Node) json.RawMessage {
	fields := d.foreignFields(path, node, reflect.TypeFor[kubeletconfig.KubeletConfiguration]())
	for _, name := range ownKubeletFields {
		if fields[name] != nil {
			d.errorf(schema.Join(path, name), "the installer sets this field; remove it")
		}
	}
	for _, name := range []string{"kubeReserved", "systemReserved"} {
		var amounts map[string]string
		_ = json.Unmarshal(fields[name], &amounts) // what is no map has been reported
		for _, key := range slices.Sorted(maps.Keys(amounts)) {
			entry := entryPath(schema.Join(path, name), key)
			if !slices.Contains([]string{"cpu", "memory", "ephemeral-storage", "pid"}, key) {
				d.errorf(entry, "cannot be reserved; kubelet knows cpu, memory, ephemeral-storage and pid")
			} else if _, err := resource.ParseQuantity(amounts[key]); err != nil {
				d.errorf(entry, "%s is not a quantity, such as 500m or 1Gi", show(amounts[key]))
			}
		}
	}
	if bytes.HasPrefix(fields["maxPods"], []byte("-")) {
		d.errorf(schema.Join(path, "maxPods"), "cannot be negative")
	}
	return marshal(fields)
}

// foreign reads a value of a type that is not ours, and so has no schema.Field.
func (d decoder) foreign(path string, node *yamltree.Node, t reflect.Type) json.RawMessage {
	d.lines[path] = node.Line
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	kind := t.Kind()
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		kind = reflect.Interface
	}
	switch {
	case kind == reflect.Struct && node.Kind == yamltree.Mapping:
		return marshal(d.foreignFields(path, node, t))
	case kind == reflect.Map && node.Kind == yamltree.Mapping:
		entries := map[string]json.RawMessage{}
		for _, entry := range d.withoutRepeats(path, node, &schema.Field{Kind: schema.Map}) {
			entries[entry.Key] = d.foreign(entryPath(path, entry.Key), entry, t.Elem())
		}
		return marshal(entries)
	case kind == reflect.Slice && node.Kind == yamltree.List:
		items := make([]json.RawMessage, len(node.Children))
		for i, item := range node.Children {
			items[i] = d.foreign(schema.Index(path, i), item, t.Elem())
		}
		return marshal(items)
	case kind == reflect.Struct || kind == reflect.Map:
		d.reject(path, node.Line, "must hold key: value pairs, indented beneath it")
	case kind == reflect.Slice:
		d.reject(path, node.Line, `must be a list; start each entry with "- "`)
	case node.Kind != yamltree.Scalar:
		d.reject(path, node.Line, "must be a single value")
	default:
		value, err := foreignScalar(node.Text, t)
		if err == nil {
			return value
		}
		d.reject(path, node.Line, "%v", err)
	}
	return nil
}

func (d decoder) foreignFields(path string, node *yamltree.Node, t reflect.Type) map[string]json.RawMessage {
	types := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			types[name] = field.Type
		}
	}
	if t == reflect.TypeFor[kubeletconfig.KubeletConfiguration]() {
		for _, name := range lock.Embedded().LaterKubeletFields {
			delete(types, name)
		}
	}
	names := slices.Sorted(maps.Keys(types))
	fields := map[string]json.RawMessage{}
	for _, entry := range d.withoutRepeats(path, node, &schema.Field{}) {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, entry.Key) })
		switch {
		case i < 0 && d.full():
			d.omitted++
		case i < 0:
			advice := "a KubeletConfiguration has no such field"
			if name := nearest(names, entry.Key); name != "" {
				advice = "did you mean " + name + "?"
			}
			d.reject(schema.Join(path, showKey(entry.Key)), entry.Line, "unknown key; %s", advice)
		case !entry.Empty():
			fields[names[i]] = d.foreign(schema.Join(path, names[i]), entry, types[names[i]])
		}
	}
	return fields
}

// foreignScalar lets the type say whether text is a string or a number.
func foreignScalar(text string, t reflect.Type) (json.RawMessage, error) {
	if t.Kind() == reflect.Bool {
		truth, err := parseBoolean(text)
		return json.RawMessage(strconv.FormatBool(truth)), err
	}
	readings := []json.RawMessage{marshal(text)}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		readings = append(readings, json.RawMessage(text))
	}
	for _, reading := range readings {
		if json.Unmarshal(reading, reflect.New(t).Interface()) == nil {
			return reading, nil
		}
	}
	if strings.Contains(t.Name(), "Duration") {
		return nil, errors.New(show(text) + " is not a duration, such as 1m30s")
	}
	return nil, fmt.Errorf("%s is not a number that this field can hold", show(text))
}

func marshal[T string | []json.RawMessage | map[string]json.RawMessage](value T) json.RawMessage {
	encoded, _ := json.Marshal(value) // its parts are JSON already
	return encoded
}
