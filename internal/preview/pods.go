package preview

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func isWorkload(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().Group == appsv1.GroupName
}

// effectOnPods says what a write does to existing pods, or is empty. It looks only at the write, so that
// it also catches a restart that the controller did not intend.
func effectOnPods(before, after *unstructured.Unstructured) string {
	if before != nil && after == nil && before.GetKind() == "Pod" {
		return "is deleted and made again"
	}
	if before == nil || !isWorkload(before) || !mayHavePods(before) {
		return ""
	}
	pod := "its pod"
	if count(before, "status", "readyReplicas") == 0 {
		pod = "its pod, which is not ready"
	}
	switch {
	case after == nil || count(after, "spec", "replicas") == 0:
		return "stops " + pod
	case len(fieldLines(templateOf(before), templateOf(after))) > 0:
		return "restarts " + pod
	case count(after, "spec", "replicas") < count(before, "spec", "replicas"):
		return "stops some of its pods"
	}
	return ""
}

// mayHavePods trusts the status only if that is of the current generation.
func mayHavePods(workload *unstructured.Unstructured) bool {
	return count(workload, "spec", "replicas") > 0 &&
		(count(workload, "status", "replicas") > 0 || count(workload, "status", "observedGeneration") < workload.GetGeneration())
}

func count(workload *unstructured.Unstructured, path ...string) int64 {
	number, _, _ := unstructured.NestedInt64(workload.Object, path...)
	return number
}

func templateOf(workload *unstructured.Unstructured) any {
	template, _, _ := unstructured.NestedFieldNoCopy(content(workload), "spec", "template")
	return template
}
