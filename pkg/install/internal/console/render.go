package console

import (
	"bytes"
	"cmp"
	"context"
	"html/template"
	"net/http"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/duration"

	site "github.com/installer/installer/data/console"
)

// page is what a template in data/console sees.
type page[Body any] struct {
	Base, Title string
	// Section is the entry of the menu that the page belongs to.
	Section string
	Report  *snapshot
	// Problem is shown in place of Body.
	Problem string
	Body    Body
	code    int
}

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"age":  func(t time.Time) string { return duration.HumanDuration(max(time.Since(t), 0)) },
		"date": func(t time.Time) string { return t.UTC().Format(time.DateOnly) },
		// The odd parts of a message are those between backticks.
		"parts":    func(text string) []string { return strings.Split(text, "`") },
		"odd":      func(n int) bool { return n%2 == 1 },
		"sentence": sentence,
	}).ParseFS(site.FS, "*.html"))
})

// sentence capitalizes a message, unless that starts with a name.
func sentence(text string) string {
	first, _, _ := strings.Cut(text, " ")
	if first == "" || strings.ContainsAny(first, "-./:`") {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func render[Body any](c console, w http.ResponseWriter, name string, p page[Body]) {
	p.Base, p.Report = c.base, cmp.Or(p.Report, c.source.latest.Load())
	if p.Problem != "" {
		name = "empty"
	}
	var text bytes.Buffer
	if err := templates().ExecuteTemplate(&text, name+".html", p); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(p.code, http.StatusOK))
	_, _ = text.WriteTo(w)
}

// renderLive is render for a page whose body comes from the cluster.
func renderLive[Body any](c console, w http.ResponseWriter, r *http.Request, name string, p page[Body], read func(context.Context, cluster) (Body, error)) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	cluster, err := c.source.connect()
	if err == nil {
		p.Body, err = read(ctx, cluster)
	}
	if apierrors.IsNotFound(err) {
		p.Problem, p.code = "It does not exist, or not any more.", http.StatusNotFound
	} else if err != nil {
		p.Problem, p.code = "This cannot be shown: "+err.Error()+".", http.StatusServiceUnavailable
	}
	render(c, w, name, p)
}
