package owned

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Deployment tools put these labels or annotations on the objects that they install.
var installerKeys = []string{
	"meta.helm.sh/release-name", "helm.sh/chart", "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance",
	"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name", "applyset.kubernetes.io/part-of",
	"config.k8s.io/owning-inventory", "kapp.k14s.io/app", "objectset.rio.cattle.io/id", "tanka.dev/environment",
}

// isInstalledByTool reports whether a deployment tool claims the object. Its shape then proves nothing,
// since a chart can copy any.
func isInstalledByTool(object metav1.Object) bool {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	return strings.EqualFold(labels["app.kubernetes.io/managed-by"], "Helm") ||
		slices.ContainsFunc(installerKeys, func(key string) bool { return labels[key] != "" || annotations[key] != "" })
}
