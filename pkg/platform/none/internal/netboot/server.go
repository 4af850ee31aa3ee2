// Package netboot installs machines that boot from the network with iPXE.
package netboot

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/installconfig"
)

// Server serves a list of hosts. All that it knows of them is on disk, so it can be stopped at any time.
type Server struct {
	log        logrus.FieldLogger
	dir        asset.Dir
	hosts      []installconfig.Host
	releaseDir string
	system     System

	// recording makes the reading and the writing of a record one step.
	recording sync.Mutex
}

// NewServer checks that the directory has what the hosts will ask for.
func NewServer(log logrus.FieldLogger, dir asset.Dir, hosts []installconfig.Host, releaseDir string) (*Server, error) {
	for _, host := range hosts {
		r, err := readRecord(dir, host)
		if err != nil {
			return nil, err
		}
		if r.Stage != installed && !dir.Has(configFile(host)) {
			return nil, fmt.Errorf("%s needs %s, which %s lacks; run `create ignition-configs`", host.Name, configFile(host), dir.Path)
		}
	}
	return &Server{log: log, dir: dir, hosts: hosts, releaseDir: releaseDir}, nil
}

func configFile(host installconfig.Host) string { return host.Role + ".ign" }

// Serve installs the system on every host that comes, until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener, system System) error {
	if err := s.dir.MkdirAll(recordFolder); err != nil {
		return err
	}
	s.system = system
	s.announce(listener.Addr())
	server := &http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 8 << 10}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) announce(address net.Addr) {
	for _, host := range s.hosts {
		if r, _ := readRecord(s.dir, host); r.Stage.onDisk() {
			s.log.Infof("%s boots from its disk; to install it again, remove %s", host.Name, s.dir.Join(recordFile(host)))
		} else {
			s.log.Infof("%s (%s) gets %s on %s when it boots from the network", host.Name, host.MACAddress, s.system.kind.name, host.InstallDisk)
		}
	}
	s.log.Warn("Whoever can reach this port and knows a MAC address gets that host's credentials: serve on a trusted network only")
	where := address.String()
	if tcp, ok := address.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		where = fmt.Sprintf("<this host>:%d", tcp.Port)
	}
	s.log.Infof("Serving until interrupted. Have DHCP send iPXE to http://%s/boot.ipxe", where)
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /boot.ipxe", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(embedded("boot.ipxe")) })
	mux.HandleFunc("GET /release/{file}", s.release)
	mux.Handle("GET /hosts/{mac}/boot.ipxe", s.forHost(s.boot))
	mux.Handle("GET /hosts/{mac}/files/{file}", s.forHost(s.file))
	mux.Handle("GET /hosts/{mac}/installer", s.forHost(s.installer))
	mux.Handle("GET /hosts/{mac}/config.ign", s.forHost(s.config))
	for _, reached := range []stage{installing, failed, written, installed} {
		mux.Handle("POST /hosts/{mac}/"+string(reached), s.forHost(s.report(reached)))
	}
	return mux
}

// release hosts the bootstrap machine's programs, which are no secret.
func (s *Server) release(w http.ResponseWriter, r *http.Request) {
	file, err := os.OpenInRoot(s.releaseDir, r.PathValue("file"))
	if err != nil {
		s.log.Warnf("%s asked for %q, which %s lacks", r.RemoteAddr, r.PathValue("file"), s.releaseDir)
		http.NotFound(w, r)
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.IsDir() {
		http.NotFound(w, r)
		return
	}
	http.ServeContent(w, r, "", time.Time{}, file)
}

// handler answers a host that is at a stage.
type handler func(w http.ResponseWriter, r *http.Request, v visit, at stage) error

// errStagePassed is a handler's refusal of what a host has behind it.
var errStagePassed = errors.New("its install is past that")

var plainHost = regexp.MustCompile(`^[A-Za-z0-9.-]+(:[0-9]+)?$`)

func (s *Server) forHost(next handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, known := s.find(r.PathValue("mac"))
		if !known {
			s.log.Warnf("Nothing for %.20q at %s: it is not in platform.none.hosts", strings.ReplaceAll(r.PathValue("mac"), "-", ":"), r.RemoteAddr)
			http.NotFound(w, r)
			return
		}
		// Only the machine knows by which name or address it reaches us.
		if !plainHost.MatchString(r.Host) {
			http.Error(w, "ask by host name or IPv4 address", http.StatusBadRequest)
			return
		}
		last, err := readRecord(s.dir, host)
		if err == nil {
			err = next(w, r, visit{host, "http://" + r.Host + "/hosts/" + id(host)}, last.Stage)
		}
		switch {
		case errors.Is(err, errStagePassed):
			s.log.Warnf("Refused %q to %s: %s has reported its install", r.URL.Path, r.RemoteAddr, host.Name)
			http.Error(w, "this host is installed", http.StatusGone)
		case err != nil:
			s.log.Errorf("%s: %v", host.Name, err)
			// Ignition tries again after a 5xx.
			http.Error(w, "see the server's log", http.StatusServiceUnavailable)
		}
	})
}

func (s *Server) find(mac string) (installconfig.Host, bool) {
	if address, err := net.ParseMAC(mac); err == nil {
		for _, host := range s.hosts {
			if host.MACAddress == address.String() {
				return host, true
			}
		}
	}
	return installconfig.Host{}, false
}
