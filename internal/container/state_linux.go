package container

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"
)

// state is empty for a machine that runc does not know.
func (m Machine) state(ctx context.Context) (specs.State, error) {
	var state specs.State
	if !exists(m.group.path("runc", m.Name, "state.json")) {
		return state, nil
	}
	output, err := m.group.runc(ctx, "state", m.Name).Output()
	if err != nil {
		return state, fmt.Errorf("asking runc about %s: %w", m.Name, err)
	}
	err = json.Unmarshal(output, &state)
	return state, err
}

// Running tells whether the machine is on. It runs no program for one that is, so it may be called often.
func (m Machine) Running(ctx context.Context) (bool, error) {
	if m.initAlive() {
		return true, nil
	}
	state, err := m.state(ctx)
	return state.Status == specs.StateRunning, err
}

// initAlive makes runc's own test on runc's record. It is false for a record that it does not understand.
func (m Machine) initAlive() bool {
	var record struct {
		PID   int         `json:"init_process_pid"`
		Start json.Number `json:"init_process_start"`
	}
	text, err := os.ReadFile(m.group.path("runc", m.Name, "state.json"))
	// The pipe is there from `runc create` until `runc start`.
	if err != nil || json.Unmarshal(text, &record) != nil || exists(m.group.path("runc", m.Name, "exec.fifo")) {
		return false
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", record.PID))
	// After the program's name, the first field is the state and the twentieth is the start time.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	return err == nil && len(fields) >= 20 && fields[0] != "Z" && fields[0] != "X" && fields[19] == record.Start.String()
}

// Program reads the program of a running machine's first process, even if its file has been replaced.
func (m Machine) Program(ctx context.Context) ([]byte, error) {
	state, err := m.state(ctx)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(fmt.Sprintf("/proc/%d/exe", state.Pid))
}
