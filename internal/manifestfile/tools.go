package manifestfile

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
)

const kustomizeGroup = "kustomize.config.k8s.io"

var (
	errKustomize = errors.New("this is a file of kustomize, which the installer does not run; " +
		"move its folder elsewhere, and put the output of `kubectl kustomize FOLDER` here")
	errHelm = errors.New("this is a file of a Helm chart, and the installer does not run Helm; " +
		"move the chart elsewhere, and put the output of `helm template --include-crds NAME CHART` here")

	helmAction = regexp.MustCompile(`\{\{[^}\n]*(\.(Values|Release|Chart|Capabilities)\b|include ")`)
	hasKind    = regexp.MustCompile(`(?m)^kind:|"kind"\s*:`)
)

// explain improves on the error of a file that is the input of a tool that makes manifests.
func explain(name string, text []byte, err error) error {
	base := strings.TrimSuffix(path.Base(name), path.Ext(name))
	switch isObject := hasKind.Match(text); {
	case !isObject && base == "kustomization":
		return fmt.Errorf("line 1: %w", errKustomize)
	case !isObject && (base == "Chart" || base == "requirements" || strings.HasPrefix(base, "values")):
		return fmt.Errorf("line 1: %w", errHelm)
	}
	if at := helmAction.FindIndex(text); at != nil && !errors.Is(err, errHelm) {
		return fmt.Errorf("%w. Line %d has Helm's template syntax. If that is the cause, %w", err, 1+bytes.Count(text[:at[0]], []byte("\n")), errHelm)
	}
	return err
}
