package console

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
	"regexp"
	"strings"

	"github.com/installer/installer/pkg/install/internal/prometheus"
)

func (c console) toPrometheus(w http.ResponseWriter, r *http.Request) {
	c.proxy(w, r, "prometheus", prometheus.Host)
}

func (c console) toAlertmanager(w http.ResponseWriter, r *http.Request) {
	c.proxy(w, r, "alertmanager", prometheus.AlertmanagerHost)
}

// proxy serves a program's own page beneath a folder of the console.
func (c console) proxy(w http.ResponseWriter, r *http.Request, folder, host string) {
	prefix := c.base + folder
	path := strings.TrimPrefix(r.URL.Path, prefix)
	fail := func(w http.ResponseWriter, _ *http.Request, err error) {
		render(c, w, "empty", page[struct{}]{Title: "No answer", Section: "metrics", Problem: "This cannot be shown: " + err.Error() + ".", code: http.StatusBadGateway})
	}
	cluster, err := c.source.connect()
	if err != nil {
		fail(w, r, err)
		return
	} else if strings.HasPrefix(path, "/debug") {
		// A profile can hold secrets.
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Security-Policy", "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'")
	(&httputil.ReverseProxy{
		Transport: cluster.monitoring.Transport, ErrorHandler: fail,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.Path, r.Out.URL.RawPath = "http", host, path, ""
			r.Out.Header.Del("Cookie")
			r.Out.Header.Del("Accept-Encoding")
		},
		ModifyResponse: func(response *http.Response) error {
			if to := response.Header.Get("Location"); strings.HasPrefix(to, "/") {
				response.Header.Set("Location", prefix+to)
			}
			if strings.HasPrefix(path, "/api/v1/targets") {
				return hideAnnotations(response)
			}
			return nil
		},
	}).ServeHTTP(w, r)
}

var annotation = regexp.MustCompile(`("__meta_\w+_annotation_(?:[^"\\]|\\.)*":)"(?:[^"\\]|\\.)*"`)

// hideAnnotations edits Prometheus' list of what it has discovered. `kubectl apply` puts a whole pod, with its variables, into an annotation.
func hideAnnotations(response *http.Response) error {
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(annotation.ReplaceAll(text, []byte(`$1"hidden"`)))), -1
	response.Header.Del("Content-Length")
	return err
}
