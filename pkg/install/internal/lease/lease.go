// Package lease keeps a cluster's record of which directory changed it last, and lets one installer change it at a time.
package lease

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

const (
	// Name is that of a Lease in kube-system.
	Name = "openshift-install"

	idAnnotation     = "machine.openshift.io/change-id"
	serialAnnotation = "machine.openshift.io/change-serial"
	placeAnnotation  = "machine.openshift.io/changed-from"

	// Duration is how long the lease outlives an installer that was killed.
	Duration   = 30 * time.Second
	renewEvery = 5 * time.Second
)

// Record is the last change, as the cluster knows it.
type Record struct {
	lease *coordinationv1.Lease
}

// Exists is false for a cluster that no installer has changed since it bootstrapped.
func (r Record) Exists() bool { return r.lease != nil && r.id() != "" }

func (r Record) id() string { return r.lease.Annotations[idAnnotation] }

// Describe says when and from where the cluster was last changed.
func (r Record) Describe() string {
	at := cmp.Or(r.lease.Spec.RenewTime, &metav1.MicroTime{})
	return fmt.Sprintf("The cluster was last changed at %s, from %s", output.Time(at.Time), r.lease.Annotations[placeAnnotation])
}

// Lease is one directory's access to the record.
type Lease struct {
	Cluster *live.Cluster
	Store   *asset.Store
	// Place is the host and the directory. The caller holds that directory's lock,
	// so a lease that is held from the same place was left by an installer that died.
	Place string
}

// Read returns the cluster's record.
func (l Lease) Read(ctx context.Context) (record Record, err error) {
	err = l.Cluster.Retry(ctx, "reading the cluster's last change", func(ctx context.Context) (err error) {
		record, err = l.get(ctx)
		return err
	})
	return record, err
}

func (l Lease) get(ctx context.Context) (Record, error) {
	found, err := l.Cluster.Kube.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return Record{&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: Name}}}, nil
	}
	return Record{found}, err
}

// CheckFree fails while an installer in another place is changing the cluster.
func (l Lease) CheckFree(r Record) error {
	spec := r.lease.Spec
	if spec.HolderIdentity == nil || *spec.HolderIdentity == l.Place || spec.RenewTime == nil || time.Since(spec.RenewTime.Time) > Duration {
		return nil
	}
	return fmt.Errorf("another installer is changing the cluster, from %s. Wait for it to end; if it was killed, its lease ends within %s", *spec.HolderIdentity, Duration)
}

// IsCurrent reports whether this directory made the last change, or there is no record of one.
func (l Lease) IsCurrent(r Record) (bool, error) {
	last, err := workdir.ReadLastChange(l.Store)
	return !r.Exists() || r.id() == last.ID || r.id() == last.NextID, err
}

// ReadOwn is Read for a command that has no --take-over. It fails unless the lease is free and this directory is current.
func (l Lease) ReadOwn(ctx context.Context) (Record, error) {
	record, err := l.Read(ctx)
	if err != nil {
		return record, err
	}
	if current, err := l.IsCurrent(record); err != nil || current {
		return record, cmp.Or(err, l.CheckFree(record))
	}
	return record, fmt.Errorf("this directory is behind its cluster. Nothing was changed.\n%s.\nUse that directory, or run `create cluster --take-over` first", record.Describe())
}

// Held is a lease that this installer holds.
type Held struct {
	Lease
	// Serial numbers the change.
	Serial int64
	id     string
	stop   func()
}

var errLost = errors.New("another installer has begun to change the cluster")

// Acquire takes the lease if the record is still as it was seen, and makes this directory the current one.
// It calls lost if the lease passes to another installer before Release.
func (l Lease) Acquire(ctx context.Context, seen Record, lost func(error)) (*Held, error) {
	h := l.after(seen)
	if err := h.advance(ctx, &l.Place); err != nil {
		return nil, err
	}
	renewing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var renewer sync.WaitGroup
	renewer.Go(func() { h.keep(renewing, lost) })
	h.stop = func() {
		cancel()
		renewer.Wait()
	}
	return h, nil
}

// Mark makes this directory the current one, and holds no lease.
func (l Lease) Mark(ctx context.Context, seen Record) error { return l.after(seen).advance(ctx, nil) }

func (l Lease) after(seen Record) *Held {
	// The clock keeps the numbers rising if the Lease is deleted.
	serial, _ := strconv.ParseInt(seen.lease.Annotations[serialAnnotation], 10, 64)
	return &Held{Lease: l, Serial: max(serial+1, time.Now().Unix()), id: seen.id()}
}

// Release ends the lease with a new ID, so that a copy which was made during the change is behind too. A second call does nothing.
func (h *Held) Release(ctx context.Context) error {
	if h.stop == nil {
		return nil
	}
	h.stop()
	h.stop = nil
	return h.advance(ctx, nil)
}

// ReleaseOrExpire is Release for the end of a command, whose context may have ended.
func (h *Held) ReleaseOrExpire(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err := h.Release(ctx); err != nil {
		h.Cluster.Log.Debugf("The lease is left to expire: %v", err)
	}
}

// keep renews the lease. It outlasts an API that is away, as with one master, since no one else can take it then.
func (h *Held) keep(ctx context.Context, lost func(error)) {
	for ticks := time.Tick(renewEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		attempt, cancel := context.WithTimeout(ctx, renewEvery)
		err := h.write(attempt, h.id, &h.Place)
		cancel()
		if errors.Is(err, errLost) {
			lost(err)
			return
		}
	}
}

// advance gives the cluster and the directory a new ID. The directory learns it first, so no kill can leave it behind.
func (h *Held) advance(ctx context.Context, holder *string) error {
	next := rand.Text()
	err := workdir.UpdateLastChange(h.Store, func(last *workdir.LastChange) {
		if h.id == last.NextID {
			last.ID = h.id
		}
		last.NextID = next
	})
	if err != nil {
		return err
	}
	err = h.Cluster.Retry(ctx, "recording the change", func(ctx context.Context) error {
		err := h.write(ctx, next, holder)
		if errors.Is(err, errLost) {
			return live.Final(err)
		}
		return err
	})
	if err != nil {
		return err
	}
	h.id = next
	return workdir.UpdateLastChange(h.Store, func(last *workdir.LastChange) { last.ID, last.NextID = next, "" })
}

// write relies on the API server to refuse a Lease that has changed since it was read.
func (h *Held) write(ctx context.Context, id string, holder *string) error {
	record, err := h.get(ctx)
	if err != nil {
		return err
	}
	if record.Exists() && record.id() != h.id && record.id() != id {
		return fmt.Errorf("%w. %s", errLost, record.Describe())
	}
	lease := record.lease
	exists := lease.Namespace != ""
	lease.Annotations = map[string]string{idAnnotation: id, serialAnnotation: strconv.FormatInt(h.Serial, 10), placeAnnotation: h.Place}
	lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: holder, LeaseDurationSeconds: new(int32(Duration / time.Second)), RenewTime: new(metav1.NowMicro())}
	leases := h.Cluster.Kube.CoordinationV1().Leases(metav1.NamespaceSystem)
	if exists {
		_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
	} else {
		_, err = leases.Create(ctx, lease, metav1.CreateOptions{})
	}
	return err
}
