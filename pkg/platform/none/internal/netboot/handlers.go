package netboot

import (
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

func (s *Server) boot(w http.ResponseWriter, r *http.Request, v visit, _ stage) error {
	switch err := s.advance(v.Host, booting, ""); {
	case errors.Is(err, errStagePassed):
		s.log.Infof("%s boots from its disk", v.Name)
		_, _ = w.Write(embedded("disk.ipxe"))
	case err != nil:
		return err
	default:
		s.log.Infof("%s boots the installer, at %s", v.Name, r.RemoteAddr)
		_, _ = w.Write(v.bootScript(s.system.kind))
	}
	return nil
}

func (s *Server) file(w http.ResponseWriter, r *http.Request, _ visit, _ stage) error {
	switch r.PathValue("file") {
	case "kernel":
		return send(w, r, s.system.kernel)
	case "initramfs":
		return send(w, r, s.system.initramfs)
	case "image":
		return send(w, r, s.system.image)
	}
	http.NotFound(w, r)
	return nil
}

func (s *Server) installer(w http.ResponseWriter, _ *http.Request, v visit, at stage) error {
	if at.onDisk() {
		return errStagePassed
	}
	content, err := v.installer(s.system.kind)
	if err == nil {
		_, _ = w.Write(content)
	}
	return err
}

func (s *Server) config(w http.ResponseWriter, r *http.Request, v visit, at stage) error {
	if at == installed {
		return errStagePassed
	}
	s.log.Infof("%s gets %s, at %s", v.Name, configFile(v.Host), r.RemoteAddr)
	return send(w, r, platform.IgnitionFile(s.dir.Path, v.Role))
}

// send streams a file, so that memory does not grow with its size or with the number of machines.
func send(w http.ResponseWriter, r *http.Request, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

func (s *Server) report(reached stage) handler {
	return func(_ http.ResponseWriter, r *http.Request, v visit, _ stage) error {
		body, _ := io.ReadAll(io.LimitReader(r.Body, 1<<10)) // a part of the reason is better than none
		// One line, and nothing that a terminal would obey.
		reason := strings.Join(strings.FieldsFunc(string(body), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
		if err := s.advance(v.Host, reached, reason); err != nil {
			return err
		}
		switch reached {
		case installing:
			s.log.Infof("%s is writing %s", v.Name, v.InstallDisk)
		case failed:
			s.log.Errorf("%s failed to install, and boots again in a minute: %s", v.Name, reason)
		case written:
			s.log.Infof("%s has written its disk, and reboots", v.Name)
		default:
			s.log.Infof("%s is installed", v.Name)
			if !slices.ContainsFunc(s.hosts, s.pending) {
				s.log.Info("Every host is installed")
			}
		}
		return nil
	}
}

func (s *Server) pending(host installconfig.Host) bool {
	r, _ := readRecord(s.dir, host)
	return r.Stage != installed
}

// advance has the record on disk before the machine hears of it, or a power cut here would have it installed twice.
func (s *Server) advance(host installconfig.Host, next stage, reason string) error {
	s.recording.Lock()
	defer s.recording.Unlock()
	r, err := readRecord(s.dir, host)
	switch {
	case err != nil:
		return err
	case !r.Stage.allows(next):
		return errStagePassed
	case next == failed:
		r.Failure = reason
	case next.onDisk():
		r.Failure = ""
	}
	r.Name, r.Stage = host.Name, next
	return writeRecord(s.dir, host, r)
}
