package terraform

import "syscall"

// tiedToInstaller keeps the terminal's Ctrl-C from a process, and ends it with the installer.
func tiedToInstaller() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
