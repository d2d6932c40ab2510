package lenient

import (
	"bytes"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	tooManyDigits         = 200
	tooManyExponentDigits = 4
)

// ErrUnwieldy refuses a quantity that would take long to parse.
var ErrUnwieldy = errors.New("a quantity may have under 200 digits, and at most 3 in its exponent")

// ParseQuantity is [resource.ParseQuantity] for text that nobody has checked.
func ParseQuantity(text string) (resource.Quantity, error) {
	if hasHugeNumber([]byte(text)) {
		return resource.Quantity{}, ErrUnwieldy
	}
	return resource.ParseQuantity(text)
}

// hasHugeNumber finds a number that would take long to parse: a quantity is computed in full, which for
// "1e-999999999" takes hours. Every decoded object passes here, and a regexp would double that cost.
func hasHugeNumber(text []byte) bool {
	digits := 0
	for i, char := range text {
		if char < '0' || char > '9' {
			digits = 0
		} else if digits++; digits == tooManyDigits || digits == tooManyExponentDigits && endsInExponent(text[:i+1-digits]) {
			return true
		}
	}
	return false
}

func endsInExponent(text []byte) bool {
	text = bytes.TrimRight(text, "+-")
	return bytes.HasSuffix(text, []byte("e")) || bytes.HasSuffix(text, []byte("E"))
}

// checkQuantities looks only where a pod spec has quantities, as any other text may hold such a number.
func checkQuantities(data []byte) error {
	if !hasHugeNumber(data) {
		return nil
	}
	var plain any
	if err := json.Unmarshal(data, &plain); err != nil {
		return err
	}
	return findHugeQuantity(nil, plain, false)
}

func findHugeQuantity(at *field.Path, value any, isQuantity bool) (found error) {
	// Taking the least keeps the message the same from one decoding to the next.
	keep := func(err error) {
		if err != nil && (found == nil || err.Error() < found.Error()) {
			found = err
		}
	}
	switch value := value.(type) {
	case string:
		if isQuantity && hasHugeNumber([]byte(value)) {
			return fmt.Errorf("%s: %w", at, ErrUnwieldy)
		}
	case []any:
		for i, item := range value {
			keep(findHugeQuantity(at.Index(i), item, false))
		}
	case map[string]any:
		for key, member := range value {
			switch key {
			case "limits", "requests", "overhead", "sizeLimit", "divisor":
				keep(findHugeQuantity(at.Child(key), member, true))
			default:
				keep(findHugeQuantity(at.Child(key), member, isQuantity))
			}
		}
	}
	return found
}
