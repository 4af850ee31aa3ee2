package oceanrig

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// description is nil if none is given. The file is JSON with its references resolved, compressed by gzip.
var description = sync.OnceValues(func() (*openapi3.T, error) {
	path := os.Getenv("DIGITALOCEAN_OPENAPI")
	if path == "" {
		return nil, nil
	}
	compressed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	// The source is YAML, in which a droplet's status off is read as false.
	return openapi3.NewLoader().LoadFromData(regexp.MustCompile(`("active",\s*)false`).ReplaceAll(text, []byte(`$1"off"`)))
})

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// checkExchange needs a request whose pattern is written as in the description.
func checkExchange(r *http.Request, body []byte, status int, header http.Header, answer []byte) error {
	spec, _ := description()
	if spec == nil {
		return nil
	}
	_, path, _ := strings.Cut(r.Pattern, " ")
	item := spec.Paths.Value(path)
	if item == nil || item.GetOperation(r.Method) == nil {
		return fmt.Errorf("the API has no %s", r.Pattern)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true}
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string {
		return fmt.Sprint(err.JSONPointer(), " ", err.Reason, " ", err.Origin)
	})
	input := &openapi3filter.RequestValidationInput{
		Request: r, PathParams: map[string]string{}, Options: options,
		Route: &routers.Route{Spec: spec, Path: path, PathItem: item, Method: r.Method, Operation: item.GetOperation(r.Method)},
	}
	for _, name := range pathParameter.FindAllStringSubmatch(path, -1) {
		input.PathParams[name[1]] = r.PathValue(name[1])
	}
	if err := openapi3filter.ValidateRequest(r.Context(), input); err != nil {
		return err
	}
	return openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: status, Header: header, Body: io.NopCloser(bytes.NewReader(answer)), Options: options,
	})
}
