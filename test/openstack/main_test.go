//go:build e2e

// Package openstack runs the built installer against a real OpenStack control plane.
package openstack

import (
	"testing"

	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
