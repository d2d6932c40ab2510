package testbed

import (
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// AwaitGauge waits until the series of a gauge that have these labels add up to the value.
func AwaitGauge(t testing.TB, name string, with labels.Set, want float64) {
	t.Helper()
	Eventually(t, func() error {
		families, err := metrics.Registry.Gather()
		Must(t, err)
		var sum float64
		for _, family := range families {
			for _, series := range family.GetMetric() {
				has := labels.Set{}
				for _, pair := range series.GetLabel() {
					has[pair.GetName()] = pair.GetValue()
				}
				if family.GetName() == name && with.AsSelector().Matches(has) {
					sum += series.GetGauge().GetValue()
				}
			}
		}
		return Equal(name+"{"+with.String()+"}", sum, want)
	})
}
