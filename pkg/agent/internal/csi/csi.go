// Package csi does for a CSI driver what its other sidecars do not: it attaches and detaches
// volumes, and records on each whether it is to outlive the cluster.
package csi

import (
	"context"
	"time"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"k8s.io/client-go/kubernetes"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/pkg/agent/internal/probe"
)

// callTimeout bounds one call to the driver, which goes on where it was when it is called again.
const callTimeout = time.Minute

// Run serves a driver until ctx ends. Only one master may run it at a time.
func Run(ctx context.Context, log logrus.FieldLogger, client kubernetes.Interface, driver addon.CSI) error {
	connection, err := connect(driver)
	if err != nil {
		return err
	}
	defer connection.Close()
	controller := spec.NewControllerClient(connection)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return attacher{log, client, driver.Driver, controller}.run(ctx) })
	group.Go(func() error { return recordPolicies(ctx, log, client, driver, controller) })
	return group.Wait()
}

// Probe asks the driver whether it works.
func Probe(ctx context.Context, driver addon.CSI) error {
	connection, err := connect(driver)
	if err != nil {
		return err
	}
	defer connection.Close()
	ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	_, err = spec.NewIdentityClient(connection).Probe(ctx, &spec.ProbeRequest{})
	return err
}

func connect(driver addon.CSI) (*grpc.ClientConn, error) {
	// gRPC's own back-off would grow to two minutes while the driver's pod starts.
	retries := backoff.DefaultConfig
	retries.MaxDelay = time.Second
	return grpc.NewClient("unix://"+driver.Socket, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retries, MinConnectTimeout: probe.Timeout}))
}
