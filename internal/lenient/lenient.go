// Package lenient decodes custom resources that their CRD admits but their Go type cannot hold, such
// as a probe port above 2^31. One such object would otherwise fail the list of all of them, and
// stop the controller for every tenant.
package lenient

import (
	"bytes"
	stdjson "encoding/json"

	"k8s.io/apimachinery/pkg/util/json"
)

// Unreadable is what remains of a value that did not decode. Its zero value means that it did.
type Unreadable struct {
	// Cause names the field at fault.
	Cause string
	raw   string
}

// Unmarshal decodes data into target, whose type must not have the UnmarshalJSON that calls this.
// On failure target is left empty.
func Unmarshal[T any](data []byte, target *T) Unreadable {
	var decoded T
	err := checkQuantities(data)
	if err == nil {
		err = json.Unmarshal(data, &decoded)
	}
	if err != nil {
		*target = *new(T)
		return Unreadable{Cause: err.Error(), raw: string(bytes.TrimSpace(data))}
	}
	*target = decoded
	return Unreadable{}
}

// Marshal encodes value, or gives back the original text if it was unreadable, so that nothing is lost.
func (u Unreadable) Marshal(value any) ([]byte, error) {
	if u.Cause != "" {
		return []byte(u.raw), nil
	}
	return stdjson.Marshal(value)
}
