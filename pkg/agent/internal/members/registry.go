package members

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/sirupsen/logrus"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/api"
)

// SoFar ends the name of a registry's second file, which lists the masters as they come, for gather.
const SoFar = ".so-far"

// Registry collects masters on the bootstrap machine. They register again and
// again until the list is frozen, so it reads back only the frozen list.
type Registry struct {
	log  logrus.FieldLogger
	path string
	size int

	mu      sync.Mutex
	waiting List
	frozen  List
	refusal string
}

// NewRegistry returns a registry that freezes at size masters, or is frozen as it was saved at path.
func NewRegistry(log logrus.FieldLogger, path string, size int) (*Registry, error) {
	frozen, err := Load(path)
	return &Registry{log: log, path: path, size: size, frozen: frozen}, err
}

// Frozen returns the final list, or nil while there is none.
func (r *Registry) Frozen() List {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.frozen
}

// Progress tells who has registered, and why the last one who could not was refused.
func (r *Registry) Progress() api.Progress {
	r.mu.Lock()
	defer r.mu.Unlock()
	progress, masters := api.Progress{Masters: r.size, Refusal: r.refusal}, r.waiting
	if r.frozen != nil {
		masters = r.frozen
	}
	for _, master := range masters {
		progress.Registered = append(progress.Registered, master.Name)
	}
	return progress
}

// ReadRequest returns the master that registers, or answers the request and returns false.
func ReadRequest(w http.ResponseWriter, request *http.Request) (master host.Identity, ok bool) {
	err := json.NewDecoder(http.MaxBytesReader(w, request.Body, 4<<10)).Decode(&master)
	if err != nil || master.MachineID == "" || !master.Address.Is4() || len(validation.IsDNS1123Subdomain(master.Name)) > 0 {
		http.Error(w, "a master states its machine ID, its name and its IPv4 address", http.StatusBadRequest)
		return master, false
	}
	return master, true
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	master, ok := ReadRequest(w, request)
	if !ok {
		return
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.frozen == nil {
		if err := r.add(master); err != nil {
			r.refusal = fmt.Sprintf("%s at %s was refused, as %v", master.Name, master.Address, err)
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		if err := r.freeze(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
	}
	if !slices.Contains(r.frozen, master) {
		http.Error(w, "the cluster already has its masters: "+r.frozen.InitialCluster(), http.StatusConflict)
		return
	}
	_ = json.NewEncoder(w).Encode(r.frozen)
}

func (r *Registry) add(master host.Identity) error {
	if slices.Contains(r.waiting, master) {
		return nil
	}
	// The same name at the same address is the same machine, installed again.
	others := slices.DeleteFunc(slices.Clone(r.waiting), func(m host.Identity) bool {
		return m.MachineID == master.MachineID || m.Name == master.Name && m.Address == master.Address
	})
	for _, other := range others {
		if other.Name == master.Name || other.Address == master.Address {
			return fmt.Errorf("%s at %s is already registered: each master needs a host name and an address of its own", other.Name, other.Address)
		}
	}
	r.waiting = append(others, master)
	r.log.Infof("Registered master %s at %s (%d of %d)", master.Name, master.Address, len(r.waiting), r.size)
	if err := r.waiting.Save(r.path + SoFar); err != nil {
		r.log.Warn(err)
	}
	return nil
}

func (r *Registry) freeze() error {
	if len(r.waiting) < r.size {
		return fmt.Errorf("%d of %d masters have registered", len(r.waiting), r.size)
	}
	list := slices.Clone(r.waiting[:r.size])
	slices.SortFunc(list, func(a, b host.Identity) int { return strings.Compare(a.Name, b.Name) })
	if err := list.Save(r.path); err != nil {
		return err
	}
	r.frozen = list
	return nil
}
