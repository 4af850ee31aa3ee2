package console

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/install/internal/prometheus"
)

// The size of a plot's drawing, as in metrics.html, and the number of colours in console.css.
const (
	plotWidth, plotHeight = 600, 160
	mostLines             = 6
)

type query struct {
	Title, Query string
	// by is the label that names a line, and unit follows each number.
	by, unit string
}

var queries = []query{
	{"CPU in use", `100 * (1 - avg by (instance) (rate(node_cpu_seconds_total{job="node", mode="idle"}[$window])))`, "instance", "%"},
	{"Memory in use", `100 * (1 - node_memory_MemAvailable_bytes{job="node"} / node_memory_MemTotal_bytes{job="node"})`, "instance", "%"},
	{"Fullest disk", `100 * max by (instance) (1 - node_filesystem_avail_bytes{job="node"} / node_filesystem_size_bytes{job="node"})`, "instance", "%"},
	{"API latency, 99th percentile", `1000 * histogram_quantile(0.99, sum by (verb, le) (rate(apiserver_request_duration_seconds_bucket{job="apiserver", verb!~"WATCH|CONNECT"}[$window])))`, "verb", " ms"},
	{"etcd's disk writes, 99th percentile", `1000 * histogram_quantile(0.99, sum by (instance, le) (rate(etcd_disk_wal_fsync_duration_seconds_bucket{job="etcd"}[$window])))`, "instance", " ms"},
	{"etcd's database", `etcd_mvcc_db_total_size_in_bytes{job="etcd"} / 2^20`, "instance", " MiB"},
}

type span struct {
	Name   string
	length time.Duration
}

var spans = []span{{"15m", 15 * time.Minute}, {"1h", time.Hour}, {"6h", 6 * time.Hour}, {"24h", 24 * time.Hour}, {"7d", 7 * 24 * time.Hour}}

type plots struct {
	Spans []span
	Span  string
	Plots []plot
}

type plot struct {
	query
	Top, Middle string
	Lines       []line
	Omitted     int
}

type line struct {
	Name, Path, Last string
}

func (c console) metrics(w http.ResponseWriter, r *http.Request) {
	p := page[plots]{Title: "Metrics", Section: "metrics", Report: c.source.latest.Load()}
	if !p.Report.Monitoring {
		p.Problem = "Plots and alerts need the add-on monitoring. List it under `addons` in install-config.yaml, and run `create cluster`."
		render(c, w, "empty", p)
		return
	}
	chosen := spans[max(0, slices.IndexFunc(spans, func(s span) bool { return s.Name == cmp.Or(r.FormValue("span"), "1h") }))]
	renderLive(c, w, r, "metrics", p, func(ctx context.Context, cluster cluster) (plots, error) {
		body, now := plots{spans, chosen.Name, make([]plot, len(queries))}, time.Now()
		step := max(chosen.length/120, 15*time.Second)
		var group errgroup.Group
		for n, q := range queries {
			q.Query = strings.ReplaceAll(q.Query, "$window", fmt.Sprintf("%.0fs", max(2*time.Minute, step).Seconds()))
			group.Go(func() error {
				series, err := cluster.monitoring.Range(ctx, q.Query, now.Add(-chosen.length), now, step)
				body.Plots[n] = draw(q, series, now.Add(-chosen.length), chosen.length, step)
				return err
			})
		}
		err := group.Wait()
		return body, err
	})
}

// draw keeps the lines with the highest peaks.
func draw(q query, all []prometheus.Series, from time.Time, length, step time.Duration) plot {
	peakOf := func(s prometheus.Series) (peak float64) {
		for _, point := range s.Points {
			peak = max(peak, point.Value)
		}
		return peak
	}
	for n := range all {
		all[n].Points = slices.DeleteFunc(all[n].Points, func(p prometheus.Point) bool { return math.IsNaN(p.Value) || math.IsInf(p.Value, 0) })
	}
	all = slices.DeleteFunc(all, func(s prometheus.Series) bool { return len(s.Points) == 0 })
	slices.SortStableFunc(all, func(a, b prometheus.Series) int { return cmp.Compare(peakOf(b), peakOf(a)) })
	top := 100.0
	if q.unit != "%" && len(all) > 0 {
		top = roundUp(peakOf(all[0]))
	}
	p := plot{query: q, Top: q.format(top), Middle: q.format(top / 2), Omitted: max(len(all)-mostLines, 0)}
	for _, s := range all[:min(len(all), mostLines)] {
		var path strings.Builder
		for n, point := range s.Points {
			x, y := plotWidth*(point.Time-float64(from.Unix()))/length.Seconds(), plotHeight*(1-max(point.Value, 0)/top)
			// A gap in the data stays a gap.
			if n == 0 || point.Time-s.Points[n-1].Time > 1.5*step.Seconds() {
				fmt.Fprintf(&path, "M%.1f %.1f", x, y)
			}
			fmt.Fprintf(&path, "L%.1f %.1f", x, y)
		}
		p.Lines = append(p.Lines, line{Name: s.Labels[q.by], Path: path.String(), Last: q.format(s.Points[len(s.Points)-1].Value)})
	}
	// By name, a line keeps its colour from one moment to the next.
	slices.SortFunc(p.Lines, func(a, b line) int { return cmp.Compare(a.Name, b.Name) })
	return p
}

// roundUp gives 1, 2 or 5 times a power of ten.
func roundUp(value float64) float64 {
	for power := 1.0; ; power *= 10 {
		for _, top := range []float64{power, 2 * power, 5 * power} {
			if top >= value {
				return top
			}
		}
	}
}

func (q query) format(value float64) string {
	if value < 10 {
		return strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64) + q.unit
	}
	return fmt.Sprintf("%.0f%s", value, q.unit)
}
