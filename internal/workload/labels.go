package workload

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// OwnKeyPrefix starts the labels and annotations that only our controllers set.
const OwnKeyPrefix = "routing.kubeflow.org/"

var (
	// Services use these labels in their selectors.
	selectorLabels = []string{"statefulset", "notebook-name", "notebooks.kubeflow.org/workspace-name", appsv1.DefaultDeploymentUniqueLabelKey}
	// Istio sets these on a pod to say that it is in the mesh.
	meshStatusAnnotations = []string{"sidecar.istio.io/status", "ambient.istio.io/redirection"}

	// Deployment tools track their own objects by these keys, and by those under these domains. They
	// delete an object that has one and is not in their source.
	trackingKeys    = []string{"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "tanka.dev/environment"}
	trackingDomains = []string{
		"applyset.kubernetes.io", "config.k8s.io", "argocd.argoproj.io", "fluxcd.io", "meta.helm.sh", "kapp.k14s.io",
		"configmanagement.gke.io", "configsync.gke.io", "objectset.rio.cattle.io", "kubecfg.ksonnet.io", "skaffold.dev", "juju.is", "velero.io",
	}
)

// PassedLabels returns the labels of an owner that are copied to its workload and pod, where they select
// PodDefaults. It leaves out those that would put the pod behind another owner's Service, or let a
// deployment tool prune it.
func PassedLabels(owner map[string]string) map[string]string {
	passed := maps.Clone(owner)
	maps.DeleteFunc(passed, func(key, value string) bool {
		return isReserved(key) || slices.Contains(selectorLabels, key) || key == "app.kubernetes.io/part-of" && value == "pvc-viewer"
	})
	return passed
}

// PassedAnnotations returns the annotations of an owner that are copied to its pod.
func PassedAnnotations(owner map[string]string) map[string]string {
	passed := maps.Clone(owner)
	maps.DeleteFunc(passed, func(key, _ string) bool { return isReserved(key) || slices.Contains(meshStatusAnnotations, key) })
	return passed
}

func isReserved(key string) bool { return strings.HasPrefix(key, OwnKeyPrefix) || isTracking(key) }

func isTracking(key string) bool {
	domain, _, qualified := strings.Cut(key, "/")
	return slices.Contains(trackingKeys, key) || qualified && slices.ContainsFunc(trackingDomains, func(tool string) bool {
		return domain == tool || strings.HasSuffix(domain, "."+tool)
	})
}

// dropTrackingLabels removes those that an earlier release copied to the workload. That cannot wait
// for the next start, and restarts nothing. A tool's label that we did not copy stays.
func dropTrackingLabels(workload *metav1.ObjectMeta) (changed bool) {
	if !slices.ContainsFunc(slices.Collect(maps.Keys(workload.Labels)), isTracking) {
		return false
	}
	others := workload.DeepCopy()
	routing.CopyMetadata(&metav1.ObjectMeta{}, others)
	kept := maps.Clone(workload.Labels)
	maps.DeleteFunc(kept, func(key, _ string) bool { return isTracking(key) || metav1.HasLabel(*others, key) })
	return routing.CopyMetadata(&metav1.ObjectMeta{Labels: kept}, workload)
}
