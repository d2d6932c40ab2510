package workload

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
)

// OwnKeyPrefix starts the labels and annotations that only our controllers set.
const OwnKeyPrefix = "routing.kubeflow.org/"

var selectingLabels = []string{"statefulset", "notebook-name", "notebooks.kubeflow.org/workspace-name", appsv1.DefaultDeploymentUniqueLabelKey}

// PassedLabels returns the labels of an owner that may reach its pod, where they choose PodDefaults.
// It holds back those that would put the pod behind another owner's Service.
func PassedLabels(owner map[string]string) map[string]string {
	passed := maps.Clone(owner)
	maps.DeleteFunc(passed, func(key, value string) bool {
		return strings.HasPrefix(key, OwnKeyPrefix) || slices.Contains(selectingLabels, key) || key == "app.kubernetes.io/part-of" && value == "pvc-viewer"
	})
	return passed
}
