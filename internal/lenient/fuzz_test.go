package lenient_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/internal/lenient"
)

func FuzzAQuantityIsRefusedOrOfBoundedSize(f *testing.F) {
	hasHugeNumber, most := regexp.MustCompile(`[eE][-+]*[0-9]{4}|[0-9]{200}`), strings.Repeat("9", 199)
	for _, text := range []string{
		"", "100m", "1.5Gi", "1E", "12345", "1e999", "0e-999", "1e1000", "1E+-0001", "1e-999999999", "1e 1000", "e1.000", "\xffe1000",
		most, most + "9", most + "." + most + "e999", "0." + most + "9",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quantity, err := lenient.ParseQuantity(text)
		if errors.Is(err, lenient.ErrUnwieldy) != hasHugeNumber.MatchString(text) {
			t.Fatalf("%q gives %v, and the regexp disagrees", text, err)
		}
		if digits := len(quantity.AsDec().String()); digits > 1500 {
			t.Errorf("%q has %d digits when written out", text, digits)
		}
	})
}
