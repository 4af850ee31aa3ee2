//go:build !linux

package terraform

import "syscall"

// tiedToInstaller can ask for nothing: only Linux ends a process with its parent.
func tiedToInstaller() *syscall.SysProcAttr { return nil }
