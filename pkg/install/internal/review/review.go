// Package review finds, without a cluster, the manifests that would hold up an install or would not do what they say.
package review

import (
	"cmp"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/installer/installer/internal/manifestfile"
)

// Finding is a remark on a file. It is Fatal if the install could not complete.
type Finding struct {
	Path, Message string
	Fatal         bool
}

func (f Finding) String() string { return f.Path + ": " + f.Message }

func findingAt(o manifestfile.Object, fatal bool, format string, args ...any) Finding {
	return Finding{Path: o.Source, Message: fmt.Sprintf("line %d: ", o.Line) + fmt.Sprintf(format, args...), Fatal: fatal}
}

// Warnings gives a reader's warnings their file.
func Warnings(path string, warnings []string) (findings []Finding) {
	for _, warning := range warnings {
		findings = append(findings, Finding{Path: path, Message: warning})
	}
	return findings
}

func typeOf(o manifestfile.Object) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(o.APIVersion, o.Kind)
}

// Files finds what is wrong whatever the cluster has: lost keys, objects that are too large, and objects that are given twice.
func Files(files []manifestfile.File) (findings []Finding) {
	type identity struct {
		kind            schema.GroupKind
		namespace, name string
	}
	earlier, known := map[identity]manifestfile.Object{}, catalogOf(files)
	for _, file := range files {
		findings = append(findings, Warnings(file.Path, file.Warnings)...)
		for _, o := range file.Objects {
			id := identity{typeOf(o).GroupKind(), cmp.Or(known.namespaceOf(o), "default"), o.Metadata.Name}
			if first, repeated := earlier[id]; repeated {
				findings = append(findings, findingAt(o, false, "this %s is also in %s, line %d, which is left out; keep one", o.Kind, first.Source, first.Line))
			}
			earlier[id] = o
			findings = append(findings, checkSize(o)...)
		}
	}
	return findings
}

// NoWorkers says where the pods of a cluster without workers will run.
func NoWorkers(files []manifestfile.File) string {
	var scheduler struct {
		Spec struct{ MastersSchedulable bool }
	}
	for _, file := range files {
		for _, o := range file.Objects {
			if typeOf(o).GroupKind() == (schema.GroupKind{Group: "config.openshift.io", Kind: "Scheduler"}) {
				_ = json.Unmarshal(o.Object, &scheduler) // the cluster reports a wrong type
			}
		}
	}
	if scheduler.Spec.MastersSchedulable {
		return "There are no workers, so the masters will run your pods"
	}
	return "There are no workers and mastersSchedulable is false, so your pods stay pending until a worker joins"
}
