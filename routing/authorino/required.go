package authorino

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
)

// Required reports whether any of the DataScienceClusters has kserve Managed and its serving not
// Removed. Pass whether the cluster serves that kind's v2: operators that do have dropped serving,
// so there its absence means that it is not in use.
func Required(clusters []unstructured.Unstructured, v2Served bool) bool {
	return slices.ContainsFunc(clusters, func(cluster unstructured.Unstructured) bool {
		kserve := untyped.Field[any](cluster.Object, "spec", "components", "kserve")
		serving := untyped.Field[map[string]any](kserve, "serving")
		return untyped.Field[string](kserve, "managementState") == "Managed" &&
			serving["managementState"] != "Removed" && (serving != nil || !v2Served)
	})
}

// isRemoved reports whether there are DataScienceClusters, and each says outright that kserve or its serving is Removed.
func isRemoved(clusters []unstructured.Unstructured) bool {
	return len(clusters) > 0 && !slices.ContainsFunc(clusters, func(cluster unstructured.Unstructured) bool {
		kserve := untyped.Field[any](cluster.Object, "spec", "components", "kserve")
		return untyped.Field[string](kserve, "managementState") != "Removed" && untyped.Field[string](kserve, "serving", "managementState") != "Removed"
	})
}
