package host

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"runtime"

	"github.com/google/renameio/v2"

	"github.com/installer/installer/pkg/api"
)

// reservedFile is read before the pool's own settings.
const reservedFile = api.ConfigDir + "/kubelet.d/00-reserved.conf"

// Reserve tells kubelet what to keep back from pods. A container shares its host's memory, and reserves none.
func Reserve(ctx context.Context, config api.AgentConfig) error {
	wanted, err := reservedSettings(config)
	if err != nil {
		return err
	}
	if current, _ := os.ReadFile(reservedFile); bytes.Equal(current, wanted) { // no file is no settings
		return nil
	}
	if wanted == nil {
		err = os.Remove(reservedFile)
	} else {
		err = renameio.WriteFile(reservedFile, wanted, 0o644)
	}
	if err != nil {
		return err
	}
	return RestartRunning(ctx, "kubelet")
}

func reservedSettings(config api.AgentConfig) ([]byte, error) {
	if _, err := os.Stat("/run/systemd/container"); err == nil || !config.Reserve {
		return nil, nil
	}
	mebibytes, err := memoryMiB()
	memory, milliCPUs := reservation(config.Pool == api.MasterPool, mebibytes, runtime.NumCPU())
	const format = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nsystemReserved: {memory: %dMi, cpu: %dm}\n"
	return fmt.Appendf(nil, format, memory, milliCPUs), err
}

// reservation never takes more than half of the memory. A master's control plane runs outside pods, and grows with the cluster.
func reservation(master bool, mebibytes, cpus int) (memory, milliCPUs int) {
	if master {
		return min(max(mebibytes/3, 1280), 16<<10, mebibytes/2), min(cpus*250, 2000)
	}
	return min(max(mebibytes/16, 384), 2<<10, mebibytes/2), 100
}

func memoryMiB() (int, error) {
	text, err := os.ReadFile("/proc/meminfo")
	if err != nil {
		return 0, err
	}
	var kibibytes int
	_, err = fmt.Sscanf(string(text), "MemTotal: %d", &kibibytes)
	return kibibytes >> 10, err
}
