package install

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/platform"
)

const listTimeout = 5 * time.Minute

// Place is where clusters are looked for without their directories.
type Place struct {
	Platform string
	platform.Location
}

// ListClusters prints the infra IDs that own something in a place. It does not use the directory.
func (i *Installer) ListClusters(ctx context.Context, w io.Writer, place Place, format Format) error {
	finder, err := i.env.Finder(place.Platform)
	if err != nil {
		return err
	}
	ctx, cancel := i.env.Limit(ctx, listTimeout)
	defer cancel()
	found, err := finder.Clusters(ctx, place.Location)
	if err != nil {
		return err
	}
	slices.SortFunc(found, func(a, b platform.Found) int { return strings.Compare(a.InfraID, b.InfraID) })
	if format != "" {
		return output.Encode(w, output.Format(format), append([]platform.Found{}, found...))
	}
	if len(found) == 0 {
		i.env.Log.Info("No cluster was found")
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	header, hasStates := "INFRA ID\tAGE", found[0].State != ""
	if hasStates {
		header += "\tSTATE\tDIRECTORY"
	}
	fmt.Fprintln(table, header)
	for _, cluster := range found {
		age := "unknown"
		if !cluster.Created.IsZero() {
			age = duration.HumanDuration(max(time.Since(cluster.Created), 0))
		}
		cells := []string{cluster.InfraID, age}
		if hasStates {
			cells = append(cells, cluster.State, cmp.Or(cluster.Dir, "unknown"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}
