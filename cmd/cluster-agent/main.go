// Command cluster-agent runs on a cluster's machines. Its units start it; users do not.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/agent"
)

var roles = map[string]func(context.Context, logrus.FieldLogger) error{
	"bootstrap":      agent.Bootstrap,
	"node":           agent.Node,
	"balancer":       agent.Balancer,
	"gateway":        agent.Gateway,
	"second-gateway": agent.SecondGateway,
	"journal":        agent.Journal,
	"converge":       agent.Converge,
	"recover":        agent.Recover,
	"reboot":         agent.Reboot,
	"adopt":          agent.Adopt,
	"mirror":         agent.Mirror,
	"policy":         agent.Policy,
}

func main() {
	log := logrus.New()
	if len(os.Args) != 2 || roles[os.Args[1]] == nil {
		log.Fatal("usage: cluster-agent bootstrap|node|balancer|gateway|second-gateway|journal|converge|recover|reboot|adopt|mirror|policy")
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if err := roles[os.Args[1]](ctx, log); err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
}
