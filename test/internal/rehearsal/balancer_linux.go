package rehearsal

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// checkTimeout is generous because the machines share the test's few processors.
const checkTimeout = 5 * time.Second

// listener is a running Listener.
type listener struct {
	dialer  net.Dialer
	config  atomic.Pointer[Listener]
	healthy sync.Map
	stop    func()
}

func (r *Rehearsal) setListeners(cloud Cloud) error {
	var errs []error
	wanted := map[netip.AddrPort]bool{}
	for _, b := range cloud.Balancers {
		for _, config := range b.Listeners {
			address := netip.AddrPortFrom(b.Address, config.Port)
			wanted[address] = true
			if l, running := r.listeners[address]; running {
				l.config.Store(&config)
			} else if l, err := listen(address, config); err == nil {
				r.listeners[address] = l
			} else {
				errs = append(errs, err)
			}
		}
	}
	for address, l := range r.listeners {
		if !wanted[address] {
			l.stop()
			delete(r.listeners, address)
		}
	}
	return errors.Join(errs...)
}

func listen(address netip.AddrPort, config Listener) (*listener, error) {
	socket, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(address))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	l := &listener{
		dialer: net.Dialer{LocalAddr: &net.TCPAddr{IP: address.Addr().AsSlice()}, Timeout: checkTimeout},
		stop:   func() { cancel(); _ = socket.Close() },
	}
	l.config.Store(&config)
	go l.monitor(ctx)
	go func() {
		for client, err := socket.AcceptTCP(); err == nil; client, err = socket.AcceptTCP() {
			go l.forward(ctx, client)
		}
	}()
	return l, nil
}

func (l *listener) monitor(ctx context.Context) {
	var lastPassed sync.Map
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		config := l.config.Load()
		// A target that is registered again has to pass a check first.
		for target := range l.healthy.Range {
			if !slices.Contains(config.Targets, target.(netip.AddrPort)) {
				l.healthy.Delete(target)
			}
		}
		var round sync.WaitGroup
		for _, target := range config.Targets {
			round.Go(func() {
				if passes(ctx, &l.dialer, config.Check, target) {
					lastPassed.Store(target, time.Now())
					l.healthy.Store(target, true)
				} else if passed, ok := lastPassed.Load(target); !ok || time.Since(passed.(time.Time)) >= config.Check.Delay {
					l.healthy.Store(target, false)
				}
			})
		}
		round.Wait()
	}
}

func passes(ctx context.Context, dialer *net.Dialer, check HealthCheck, target netip.AddrPort) bool {
	address := netip.AddrPortFrom(target.Addr(), cmp.Or(check.Port, target.Port())).String()
	if check.Scheme == "" {
		conn, err := dialer.DialContext(ctx, "tcp", address)
		return err == nil && conn.Close() == nil
	}
	// Like a cloud's balancer, this one follows no redirect, verifies no certificate and has none to show.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{Timeout: checkTimeout, CheckRedirect: stay, Transport: &http.Transport{
		DialContext: dialer.DialContext, DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}}
	response, err := client.Get(check.Scheme + "://" + address + check.Path)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (l *listener) pick() (netip.AddrPort, bool) {
	all := l.config.Load().Targets
	var choices []netip.AddrPort
	for _, target := range all {
		if healthy, _ := l.healthy.Load(target); healthy == true {
			choices = append(choices, target)
		}
	}
	if len(choices) == 0 {
		choices = all
	}
	if len(choices) == 0 {
		return netip.AddrPort{}, false
	}
	return choices[rand.N(len(choices))], true
}

func (l *listener) forward(ctx context.Context, client *net.TCPConn) {
	defer client.Close()
	target, found := l.pick()
	if !found {
		return
	}
	conn, err := l.dialer.DialContext(ctx, "tcp", target.String())
	if err != nil {
		return
	}
	server := conn.(*net.TCPConn)
	hangUp := func() { _, _ = client.Close(), server.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	var both sync.WaitGroup
	for _, ends := range [][2]*net.TCPConn{{client, server}, {server, client}} {
		both.Go(func() {
			if _, err := io.Copy(ends[0], ends[1]); err != nil {
				hangUp()
			}
			_ = ends[0].CloseWrite()
		})
	}
	both.Wait()
}
