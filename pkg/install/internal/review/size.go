package review

import (
	"bytes"
	"encoding/json"

	"github.com/installer/installer/internal/manifestfile"
)

// The limits of the API server and of etcd.
const (
	largestData        = 1 << 20
	largestAnnotations = 256 << 10
	largestStored      = 3 << 19
	largestRequest     = 3 << 20
)

func checkSize(o manifestfile.Object) []Finding {
	if len(o.Object) <= largestAnnotations {
		return nil
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, o.Object) // it is JSON
	tooLarge := func(fatal bool, what string, size, limit int) []Finding {
		return []Finding{findingAt(o, fatal, "this %s is too large for the API: %s %d KiB, and the limit is %d KiB; split it", o.Kind, what, (size+1023)>>10, limit>>10)}
	}
	switch data, annotations := measure(o); {
	case data > largestData:
		return tooLarge(true, "its data has", data, largestData)
	case annotations > largestAnnotations:
		return tooLarge(true, "its annotations have", annotations, largestAnnotations)
	case compact.Len() > largestRequest:
		return tooLarge(true, "it has", compact.Len(), largestRequest)
	case compact.Len() > largestStored && !isBuiltIn(typeOf(o).Group):
		return tooLarge(true, "it has", compact.Len(), largestStored)
	case compact.Len() > largestStored && data == 0:
		// Built-in kinds are stored in a shorter form.
		return []Finding{findingAt(o, false, "this %s has %d KiB, which may be too large for etcd, whose limit is %d KiB", o.Kind, compact.Len()>>10, largestStored>>10)}
	}
	return nil
}

// measure counts as the API server does. It leaves out what has the wrong type, which the cluster reports.
func measure(o manifestfile.Object) (data, annotations int) {
	var text struct {
		Metadata         struct{ Annotations map[string]string }
		Data, StringData map[string]string
	}
	var binary struct{ Data, BinaryData map[string][]byte }
	_ = json.Unmarshal(o.Object, &text)
	for key, value := range text.Metadata.Annotations {
		annotations += len(key) + len(value)
	}
	if o.APIVersion != "v1" || o.Kind != "ConfigMap" && o.Kind != "Secret" {
		return 0, annotations
	}
	_ = json.Unmarshal(o.Object, &binary)
	plain, encoded := text.Data, binary.BinaryData
	if o.Kind == "Secret" {
		plain, encoded = text.StringData, binary.Data
	}
	for key, value := range plain {
		data += len(value)
		delete(encoded, key)
	}
	for _, value := range encoded {
		data += len(value)
	}
	return data, annotations
}
