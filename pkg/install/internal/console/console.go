// Package console serves a read-only site about a cluster, on this host's loopback address.
package console

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	site "github.com/installer/installer/data/console"
	"github.com/installer/installer/pkg/install/internal/command"
)

type console struct {
	// base is "/<token>/". In a cookie, the token would go to every server on the loopback address.
	base   string
	source *source
}

// Serve writes the site's address to w, and returns when ctx ends.
func Serve(ctx context.Context, env *command.Env, w io.Writer, port uint16) error {
	c := console{base: "/" + strings.ToLower(rand.Text()) + "/", source: newSource(env)}
	if err := c.source.refresh(ctx); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return fmt.Errorf("%w; give another --port, or none", err)
	}
	go c.source.follow(ctx)
	server := &http.Server{Handler: c.guard(c.routes()), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	// The address has the token, so it does not go through the log.
	env.Log.Info("The console runs at this address until you press Ctrl-C. Whoever has the address can read the cluster's logs")
	fmt.Fprintf(w, "http://%s%s\n", listener.Addr(), c.base)
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

func (c console) routes() http.Handler {
	mux := http.NewServeMux()
	handle := func(method, path string, handler http.HandlerFunc) { mux.Handle(method+" "+c.base+path, handler) }
	handle("GET", "{$}", c.overview)
	handle("GET", "nodes", c.nodes)
	handle("GET", "workloads", c.workloads)
	handle("GET", "workloads/{namespace}", c.namespace)
	handle("GET", "workloads/{namespace}/{pod}", c.pod)
	handle("GET", "metrics", c.metrics)
	handle("GET", "static/", http.StripPrefix(c.base, http.FileServerFS(site.FS)).ServeHTTP)
	handle("GET", "prometheus/", c.toPrometheus)
	handle("GET", "alertmanager/", c.toAlertmanager)
	// Prometheus' page posts these, which only read.
	for _, call := range []string{"query", "query_range", "series", "labels", "parse_query", "format_query"} {
		handle("POST", "prometheus/api/v1/"+call, c.toPrometheus)
	}
	handle("GET", "", func(w http.ResponseWriter, _ *http.Request) {
		render(c, w, "empty", page[struct{}]{Title: "Not found", Problem: "The console has no such page.", code: http.StatusNotFound})
	})
	return mux
}

// guard wants the token, and a Host that no site on the Internet can have pointed here.
func (c console) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		given := (r.URL.Path + "/")[:min(len(c.base), len(r.URL.Path)+1)]
		switch {
		case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, (&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "The console answers only at 127.0.0.1 and localhost.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(given), []byte(c.base)) == 0:
			http.Error(w, "Open the whole address that `openshift-install console` has printed. Each run has its own.", http.StatusForbidden)
		default:
			c.source.noteVisit()
			next.ServeHTTP(w, r)
		}
	})
}
