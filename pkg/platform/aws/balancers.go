package aws

import (
	"time"

	"github.com/installer/installer/pkg/platform"
)

var _ platform.SlowBalancer = (*Platform)(nil)

// healthCheck is the timing of every target group's health check. Times are in seconds.
type healthCheck struct {
	Interval int `json:"interval"`
	Timeout  int `json:"timeout"`
	// Threshold is how many checks in a row change a target's health.
	Threshold int `json:"threshold"`
}

var targetHealthCheck = healthCheck{Interval: 10, Timeout: 5, Threshold: 2}

// BalancerDelay implements platform.SlowBalancer. An API server may start to fail just after a check that it passed.
func (*Platform) BalancerDelay() time.Duration {
	check := targetHealthCheck
	return time.Duration(check.Threshold*check.Interval+check.Timeout) * time.Second
}
