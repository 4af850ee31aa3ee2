package watch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// diagnose says in which layer a request to a server's URL failed, since each has another remedy.
// Its words leave out what changes from try to try, such as the source port.
func diagnose(server string, err error) string {
	if parsed, parseErr := url.Parse(server); parseErr == nil && parsed.Host != "" {
		server = parsed.Host
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "proxyconnect" {
		return fmt.Sprintf("proxy: the one in HTTPS_PROXY is out of reach (%v); mend it, or put the cluster's domain in NO_PROXY", failed.Err)
	}
	if failed, ok := errors.AsType[*net.DNSError](err); ok {
		if failed.IsNotFound {
			return fmt.Sprintf("DNS: there is no record for %s", failed.Name)
		}
		return fmt.Sprintf("DNS: this host's resolver gives no answer for %s", failed.Name)
	}
	if why := diagnoseTLS(server, err); why != "" {
		return why
	}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return diagnoseStatus(server, int(status.ErrStatus.Code), status.ErrStatus.Message)
	}
	return diagnoseConnection(server, err)
}

func diagnoseTLS(server string, err error) string {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		from, until := invalid.Cert.NotBefore.UTC().Format(time.RFC3339), invalid.Cert.NotAfter.UTC().Format(time.RFC3339)
		return fmt.Sprintf("clock: the certificate of %s is valid from %s until %s, and by this host's clock it is %s; one of the two clocks is wrong",
			server, from, until, time.Now().UTC().Format("2006-01-02T15:04Z"))
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Sprintf("TLS: the certificate of %s is not this cluster's: another cluster answers there, or a balancer ends TLS", server)
	}
	if wrong, ok := errors.AsType[x509.HostnameError](err); ok {
		return fmt.Sprintf("TLS: the certificate of %s is not for %s: another server answers there, or a balancer ends TLS", server, wrong.Host)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return fmt.Sprintf("TLS: %s does not speak it; a balancer must pass TCP through", server)
	}
	if failed, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Sprintf("TLS: %s: %v", server, failed.Err)
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		return fmt.Sprintf("TLS: %s ends the handshake: %v", server, alert.Err)
	}
	return ""
}

func diagnoseStatus(server string, code int, message string) string {
	if code == http.StatusUnauthorized {
		message = "auth/kubeconfig is another cluster's or from before a rotation, or the server's clock is wrong"
	}
	return fmt.Sprintf("HTTP: %s answers %d %s: %s", server, code, http.StatusText(code), message)
}

func diagnoseConnection(server string, err error) string {
	failed, isNet := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Sprintf("connection: nothing listens at %s", server)
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return fmt.Sprintf("connection: there is no route to %s", server)
	case hungUp(err):
		return fmt.Sprintf("connection: %s accepts and hangs up, as a balancer does that has no healthy backend", server)
	case errors.Is(err, context.DeadlineExceeded), isNet && failed.Timeout():
		return fmt.Sprintf("connection: %s is silent: it is down, behind a firewall, or a balancer with no healthy backend", server)
	}
	return err.Error()
}

var errHungUp = errors.New("the server hung up")

func hungUp(err error) bool {
	causes := []error{errHungUp, io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// oneTry hides a hang-up from client-go, which would try again for ten seconds, and then might report only its deadline.
type oneTry struct{ http.RoundTripper }

func (o oneTry) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := o.RoundTripper.RoundTrip(request)
	if hungUp(err) {
		return nil, errHungUp
	}
	return response, err
}
