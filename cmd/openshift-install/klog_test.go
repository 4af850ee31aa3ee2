package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/klog/v2"

	"github.com/installer/installer/pkg/install"
)

func TestKubernetesClientLogsAtDebug(t *testing.T) {
	var stderr strings.Builder
	log := install.NewLog(&stderr)
	require.NoError(t, log.Show("debug"))
	redirectKlog(log)
	t.Cleanup(klog.ClearLogger)

	klog.FromContext(t.Context()).Error(nil, "the body was cut")
	require.Regexp(t, `^level=debug msg=.*the body was cut.*\n$`, stderr.String())
}
