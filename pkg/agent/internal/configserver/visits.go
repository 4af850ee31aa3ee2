package configserver

import (
	"strings"
	"sync"

	"github.com/sirupsen/logrus"
)

// visits is what the server remembers of its clients, for an installer that asks why nothing happens.
type visits struct {
	mu            sync.Mutex
	masterConfigs int
	refusal       string
}

// Visits returns how many master configs were served, and the last thing that went wrong with a client.
func (s *Server) Visits() (masterConfigs int, refusal string) {
	s.visits.mu.Lock()
	defer s.visits.mu.Unlock()
	return s.visits.masterConfigs, s.visits.refusal
}

func (v *visits) servedMaster() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.masterConfigs++
}

func (v *visits) refused(why string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.refusal = why
}

// errorLog takes the HTTP server's own errors, which alone show a client that distrusts it.
type errorLog struct {
	log    logrus.FieldLogger
	visits *visits
}

func (e errorLog) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	switch {
	case strings.Contains(text, "remote error: tls:") && strings.Contains(text, "certificate"):
		e.visits.refused("a machine rejected the config server's certificate: its clock is wrong, or its .ign file is another cluster's")
		e.log.Warn(text)
	case strings.Contains(text, "TLS handshake error"): // as from a balancer's health checks
		e.log.Debug(text)
	default:
		e.log.Warn(text)
	}
	return len(line), nil
}
