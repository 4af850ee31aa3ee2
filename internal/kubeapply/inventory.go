package kubeapply

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/installer/installer/pkg/api"
)

// The inventory is a Secret because a digest lets one test guesses at a Secret's manifest.
// Compressed, 20,000 entries fit.
const (
	inventorySecret = "manifest-inventory"
	inventoryKey    = "objects.json.gz"
)

var errDamagedInventory = errors.New("the Secret kube-system/" + inventorySecret + " is damaged")

// entry is what the inventory holds of one object.
type entry struct {
	ref
	Source string `json:"source"`
	// Digest is that of the last manifest known to be applied. It is empty if none is.
	Digest string `json:"digest,omitempty"`
	// JobTemplate is the digest of a Job's pod template. With another one, it is another Job.
	JobTemplate string `json:"jobTemplate,omitempty"`
	// Pending is set before a write and cleared after it. While it is set, the object may follow any manifest.
	Pending bool `json:"pending,omitempty"`
}

// inventory holds every object that the applier may have written.
type inventory struct {
	// entries is indexed by kinds.key.
	entries map[ref]entry
	// resourceVersion is empty if the cluster has no inventory.
	resourceVersion string
}

func (i inventory) exists() bool { return i.resourceVersion != "" }

func (a *Applier) secrets() dynamic.ResourceInterface {
	return a.client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "secrets"}).Namespace(metav1.NamespaceSystem)
}

func (a *Applier) readInventory(ctx context.Context, served kinds) (inventory, error) {
	found := inventory{entries: map[ref]entry{}}
	secret, err := a.secrets().Get(ctx, inventorySecret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return found, nil
	} else if err != nil {
		return found, err
	}
	text, _, _ := unstructured.NestedString(secret.Object, "data", inventoryKey)
	entries, err := decodeEntries(text)
	if err != nil {
		return found, fmt.Errorf("%w (%w); delete it, and every manifest is applied again", errDamagedInventory, err)
	}
	found.resourceVersion = secret.GetResourceVersion()
	for _, e := range entries {
		found.entries[served.key(e.ref)] = e
	}
	return found, nil
}

// editInventory writes what edit changes. It fails if another writer came between.
func (a *Applier) editInventory(ctx context.Context, served kinds, edit func(inventory)) error {
	current, err := a.readInventory(ctx, served)
	if err != nil {
		return err
	}
	before := maps.Clone(current.entries)
	if edit(current); maps.Equal(before, current.entries) {
		return nil
	}
	text, err := encodeEntries(slices.SortedFunc(maps.Values(current.entries), compareEntries))
	if err != nil {
		return err
	}
	secret := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "data": map[string]any{inventoryKey: text}}}
	secret.SetName(inventorySecret)
	secret.SetResourceVersion(current.resourceVersion)
	if current.exists() {
		_, err = a.secrets().Update(ctx, secret, metav1.UpdateOptions{FieldManager: fieldManager})
	} else {
		_, err = a.secrets().Create(ctx, secret, metav1.CreateOptions{FieldManager: fieldManager})
	}
	if err != nil {
		return fmt.Errorf("writing the Secret kube-system/%s: %w", inventorySecret, err)
	}
	return nil
}

func compareEntries(x, y entry) int {
	return cmp.Or(cmp.Compare(x.Source, y.Source), cmp.Compare(x.Group, y.Group), cmp.Compare(x.Kind, y.Kind),
		cmp.Compare(x.Namespace, y.Namespace), cmp.Compare(x.Name, y.Name))
}

func encodeEntries(entries []entry) (string, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if err := json.NewEncoder(writer).Encode(entries); err != nil {
		return "", err
	}
	err := writer.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes()), err
}

func decodeEntries(text string) ([]entry, error) {
	packed, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	var entries []entry
	err = json.NewDecoder(reader).Decode(&entries)
	return entries, err
}

// Seed records manifests as applied, if the cluster has no inventory because an earlier release installed it.
func (a *Applier) Seed(ctx context.Context, manifests []api.Manifest) error {
	objects, err := parse(manifests)
	if err != nil {
		return err
	}
	return a.retry(ctx, "record the cluster's manifests", func() error {
		// Entries get their exact keys when they are read, so the kinds need not be known here.
		var unknown kinds
		return a.editInventory(ctx, unknown, func(current inventory) {
			if current.exists() {
				return
			}
			for _, o := range objects {
				current.entries[unknown.key(o.ref)] = o.entry
			}
		})
	})
}
