package harness

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

// Job is a run of the installer that the test does not wait for.
type Job struct {
	cmd    *exec.Cmd
	output bytes.Buffer
	done   chan struct{}
}

// Start begins a run, which ends with the test at the latest.
func (d *Dir) Start(args ...string) *Job {
	d.t.Helper()
	j := &Job{cmd: d.Command(args...), done: make(chan struct{})}
	j.cmd.Stdout, j.cmd.Stderr, j.cmd.WaitDelay = &j.output, &j.output, time.Second
	require.NoError(d.t, j.cmd.Start())
	go func() {
		_ = j.cmd.Wait() // Wait reports the exit code
		close(j.done)
	}()
	d.t.Cleanup(func() { j.Stop(syscall.SIGKILL) })
	return j
}

// Wait returns what the run did. The code is -1 after a kill.
func (j *Job) Wait() Result {
	<-j.done
	return Result{Output: j.output.String(), Code: j.cmd.ProcessState.ExitCode(), State: j.cmd.ProcessState}
}

// Stop signals the installer alone, and not what it has started, and waits for it.
func (j *Job) Stop(signal os.Signal) Result {
	_ = j.cmd.Process.Signal(signal) // it may have ended
	return j.Wait()
}

// StopWhen signals the run once a condition holds, unless it has ended by then.
func (j *Job) StopWhen(signal os.Signal, holds func() bool) Result {
	for !holds() {
		select {
		case <-j.done:
			return j.Wait()
		case <-time.After(10 * time.Millisecond):
		}
	}
	return j.Stop(signal)
}

// KillAfter gives the run that long, and reports whether it had to be killed.
func (j *Job) KillAfter(delay time.Duration) bool {
	select {
	case <-j.done:
	case <-time.After(delay):
	}
	return j.Stop(syscall.SIGKILL).Code == -1
}
