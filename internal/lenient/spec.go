package lenient

import "fmt"

// MaxSpecSize is the limit on a tenant's spec, as JSON. Real ones are under 20 KB. A list of small items takes
// thirty times its size once it is decoded, and several hundred times while it is compared.
const MaxSpecSize = 128 << 10

var tooLarge = fmt.Sprintf("it is over the limit of %d KiB as JSON, so the pod stays as it is", MaxSpecSize>>10)

// Spec is the text that a tenant's spec was decoded from.
type Spec struct {
	Unreadable
	packed bool
}

// UnmarshalSpec is like [Unmarshal], with a size limit. From a spec that is too large it decodes only rest, which
// has the fields that do not describe the pod.
func UnmarshalSpec[T, R any](data []byte, target *T, rest *R) Spec {
	if len(data) <= MaxSpecSize {
		return Spec{Unreadable: Unreadable{Cause: Unmarshal(data, target).Cause, raw: string(data)}}
	}
	*target = *new(T)
	Unmarshal(data, rest)
	return Spec{Unreadable: Unreadable{Cause: tooLarge, raw: string(data)}}
}

// TooLarge reports whether the spec is over [MaxSpecSize].
func (s *Spec) TooLarge() bool { return s.Cause == tooLarge }

// Marshal encodes value, or gives back the text if value is not the whole spec.
func (s Spec) Marshal(value any) ([]byte, error) {
	if s.raw != "" && (s.packed || s.Cause != "") {
		return []byte(s.raw), nil
	}
	return Unreadable{}.Marshal(value)
}

// DropText is for a cache that keeps the decoded spec.
func (s *Spec) DropText() { s.raw = "" }

// Pack is for a cache that drops the decoded pod, and keeps the text for [Spec.Unpack]. Text that cannot be
// decoded goes too.
func (s *Spec) Pack() {
	if s.packed = s.Cause == ""; !s.packed {
		s.DropText()
	}
}

// Unpack passes the text to unmarshal, if the spec is packed.
func (s *Spec) Unpack(unmarshal func([]byte) error) {
	if s.packed && s.raw != "" {
		_ = unmarshal([]byte(s.raw)) // the decoders of specs never fail
	}
}
