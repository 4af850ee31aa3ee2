package converge

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
)

func TestAffectedUnits(t *testing.T) {
	const config = `
storage:
  files:
  - {path: /etc/cluster/kubelet.kubeconfig, contents: {source: "data:,certificate-authority:%20/etc/cluster/pki/ca.crt"}}
  - {path: /etc/cluster/pki/ca.crt, contents: {source: "data:,CA"}}
  - {path: /etc/cluster/kubelet.d/a.conf, contents: {source: "data:,SETTING"}}
  - {path: /etc/cluster/egress.env, contents: {source: "data:,SSL_CERT_DIR=/etc/cluster/trust"}}
  - {path: /etc/cluster/trust/more.crt, contents: {source: "data:,BUNDLE"}}
  - {path: /var/lib/kubelet/config.json, contents: {source: "data:,PULL"}}
  - {path: /etc/greeting, contents: {source: "data:,GREETING"}}
systemd:
  units:
  - {name: kubelet.service, contents: "ExecStart=/opt/cluster/bin/kubelet --config-dir=/etc/cluster/kubelet.d --kubeconfig=/etc/cluster/kubelet.kubeconfig"}
  - {name: kube-proxy.service, contents: "# /etc/greeting\nExecStart=/bin/proxy --kubeconfig=/etc/cluster/kubelet.kubeconfig"}
  - {name: ssh.service, dropins: [{name: a.conf, contents: "EnvironmentFile=-/etc/cluster/egress.env\nEnvironment=DROPIN"}]}
  - {name: app.service, enabled: true, contents: "[Install]\nWantedBy=multi-user.target"}`
	for _, c := range []struct{ from, to, stop, restart string }{
		{"CA", "x", "", "kube-proxy.service kubelet.service"},
		{"SETTING", "x", "", "kubelet.service"},
		{"PULL", "x", "", "kubelet.service"},
		{"BUNDLE", "x", "", "ssh.service"},
		{"DROPIN", "x", "", "ssh.service"},
		{"GREETING", "x", "", ""},
		{"enabled: true", "enabled: false", "app.service", ""},
		{"name: app.service", "name: other.service", "app.service", "other.service"},
	} {
		n := newNode(t)
		require.NoError(t, change(t, n, worker(t, config)))
		d := must(n.newDiff(must(n.record()), worker(t, strings.Replace(config, c.from, c.to, 1))))
		stop, restart := d.affected(must(d.files()))
		assert.Equal(t, c.stop, strings.Join(stop, " "), c.from)
		assert.Equal(t, c.restart, strings.Join(restart, " "), c.from)
	}
}

func TestDrainReason(t *testing.T) {
	n := newNode(t)
	for i := range 5 {
		put(t, n, fmt.Sprintf("%s/pods/%d/etc-hosts", kubeletDir, i), "")
	}
	with := func(settings string) layout {
		return layout{entries: map[string]entry{api.ConfigDir + "/kubelet.d/10-pool.conf": {kind: file, contents: inline([]byte(settings))}}}
	}
	for _, c := range []struct {
		from, to, reason string
		reset            bool
	}{
		{"", "maxPods: 50", "", false},
		{"", "maxPods: 4", "it has 5 pods, and maxPods becomes 4", false},
		{"", "cpuManagerPolicy: none", "", false},
		{"cpuManagerPolicy: static", "", "kubelet's cpuManagerPolicy changes", true},
		{"kubeReserved: {memory: 1Gi}", "kubeReserved: {memory: 900Mi}", "", false},
		{"", "systemReserved: {cpu: 100m}", "kubelet's systemReserved grows", false},
	} {
		reason, reset := n.drainReason(with(c.from), with(c.to))
		assert.Equal(t, c.reason, reason, c.to)
		assert.Equal(t, c.reset, reset, c.to)
	}
	reason, _ := n.drainReason(layout{}, layout{agent: api.AgentConfig{Reserve: true}})
	assert.Equal(t, "kubelet's systemReserved grows", reason)
}

func TestAccountCommands(t *testing.T) {
	n := newNode(t)
	existing := map[string]int{"core": 1000, "daemon": 1, "ada": 1001, "ops": 2000}
	for _, c := range []struct{ from, to, want string }{
		{"", "{users: [{name: bob, groups: [dev]}], groups: [{name: dev}]}", "[[groupadd --password * dev] [useradd --groups dev --password * --create-home bob]]"},
		{"{users: [{name: ada}, {name: core}, {name: daemon}], groups: [{name: ops}]}", "", "[[userdel --force ada] [groupdel ops]]"},
		{"{users: [{name: core, groups: [ops], passwordHash: x}]}", "", "[[gpasswd --delete core ops] [usermod --password * core]]"},
		{"", "{users: [{name: core, sshAuthorizedKeys: [key]}]}", "[]"},
	} {
		commands := accountCommands(must(n.layout(worker(t, "passwd: "+c.from))), must(n.layout(worker(t, "passwd: "+c.to))), func(_, name string) (account, bool) {
			id, ok := existing[name]
			return account{id: id}, ok
		})
		assert.Equal(t, c.want, fmt.Sprint(commands))
	}
}

func TestJudge(t *testing.T) {
	running, exiting := unitState{active: "active", age: time.Hour}, unitState{active: "activating", sub: "auto-restart", restarts: 1}
	for _, c := range []struct {
		name          string
		before, state unitState
		noQuorum      bool
		waited        time.Duration
		want          string
	}{
		{"a wrong flag", running, exiting, false, 2 * time.Second, "failed"},
		{"a wrong flag without a quorum", running, exiting, true, 2 * time.Second, "failed"},
		{"an exit for lack of a quorum", running, exiting, true, 45 * time.Second, "passed"},
		{"it exited before too", exiting, exiting, false, 2 * time.Second, "passed"},
		{"a slow machine", running, running, false, 3 * time.Minute, "waiting"},
		{"never ready", running, running, false, 6 * time.Minute, "failed"},
		{"not ready for lack of a quorum", running, running, true, time.Minute, "passed"},
	} {
		r := restarter{before: survey{states: map[string]unitState{apiServerUnit: c.before}}, checks: map[string]check{apiServerUnit: {
			probe:   func(context.Context) error { return errors.New("not ready") },
			excused: func(context.Context) bool { return c.noQuorum },
		}}}
		done, err := r.judge(t.Context(), apiServerUnit, c.state, c.waited, true)
		assert.Equal(t, c.want == "passed", done, c.name)
		assert.Equal(t, c.want == "failed", err != nil, c.name)
	}
}

func TestBehind(t *testing.T) {
	published := revision.Order{ID: "new", Serial: 5}
	tried := func(a revision.Attempt) record {
		a.ID, a.Number = "new", 1
		return record{Serial: 4, Attempt: a}
	}
	assert.True(t, record{Serial: 4}.behind(published))
	assert.False(t, record{Serial: 6}.behind(published), "a later change has reached it")
	assert.False(t, tried(revision.Attempt{}).behind(published), "it is applying")
	assert.False(t, tried(revision.Attempt{Done: true, Failure: "kubelet exits"}).behind(published))
	assert.True(t, tried(revision.Attempt{Done: true, Failure: "power", Interrupted: true}).behind(published))
}

func TestComplaint(t *testing.T) {
	assert.Equal(t, "Error: unknown flag: --x", lastErrors("Error: unknown flag: --x\nUsage:\nError: unknown flag: --x\n\n"))
	assert.Equal(t, "panic: boom", lastErrors("I0102 03:04:05.6 7 a.go:8] starting\npanic: boom\ngoroutine 1\n\tmain.go:1\n"))
	assert.Equal(t, "two; three", lastErrors("one\ntwo\nthree\n"))
}
