package probe

import (
	"crypto/tls"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// Endpoints are the health checks of a master. Each verifies the server's certificate.
type Endpoints struct {
	Etcd, API, ControllerManager, Scheduler, ConfigServer Endpoint
}

// NewEtcd checks that a member is part of a quorum. One that is out of space passes: the API is needed to make room.
func NewEtcd(config *tls.Config) Endpoint {
	return NewEndpoint(api.EtcdPort, "/health?exclude=NOSPACE", config)
}

// NewEndpoints trusts the CAs in dir, and shows etcd the certificate and key in the file etcdPair.
func NewEndpoints(config api.AgentConfig, dir, etcdPair string) (Endpoints, error) {
	etcd, err := pki.Etcd.ClientConfig(dir, etcdPair)
	if err != nil {
		return Endpoints{}, err
	}
	serving, err := pki.APIServing.ClientConfig(dir, "")
	if err != nil {
		return Endpoints{}, err
	}
	root, err := pki.Root.ClientConfig(dir, "")
	if err != nil {
		return Endpoints{}, err
	}
	root.ServerName = config.InternalName()
	return Endpoints{
		Etcd:              NewEtcd(etcd),
		API:               NewEndpoint(api.APIPort, "/readyz", serving),
		ControllerManager: NewEndpoint(api.ControllerManagerPort, "/healthz", serving),
		Scheduler:         NewEndpoint(api.SchedulerPort, "/healthz", serving),
		ConfigServer:      NewEndpoint(api.ConfigPort, "/healthz", root),
	}, nil
}
