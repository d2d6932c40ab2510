package pvcviewer

import (
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	// nameLabel is how Kubeflow's web app finds the viewer of a pod that mounts a claim.
	nameLabel     = "app.kubernetes.io/name"
	instanceLabel = "app.kubernetes.io/instance"
	partOfLabel   = "app.kubernetes.io/part-of"
	partOf        = "pvc-viewer"

	// PodSelector matches the pods of all PVCViewers, those of Kubeflow's controller included.
	PodSelector = partOfLabel + "=" + partOf
)

func childName(viewer *v1alpha1.PVCViewer) string { return "pvcviewer-" + viewer.Name }

// childLabels cuts the instance to the length of a label. nameLabel still tells viewers apart.
func childLabels(viewer *v1alpha1.PVCViewer) map[string]string {
	instance := childName(viewer)
	instance = strings.TrimRight(instance[:min(len(instance), validation.DNS1123LabelMaxLength)], ".-")
	return map[string]string{nameLabel: viewer.Name, instanceLabel: instance, partOfLabel: partOf}
}

func desiredViewer(viewer *v1alpha1.PVCViewer) workload.Viewer {
	own := childLabels(viewer)
	return workload.Viewer{
		Name:      childName(viewer),
		Labels:    own,
		Selector:  own,
		Template:  corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: own}, Spec: viewer.Spec.PodSpec},
		Inputs:    viewer.Spec.PodSpec,
		Claim:     claimName(viewer),
		NearClaim: viewer.Spec.RWOScheduling,
		Scalable:  true,
		Adopt: func(found *appsv1.Deployment) bool {
			return labels.SelectorFromValidatedSet(own).Matches(labels.Set(found.Labels)) &&
				maps.Equal(found.Spec.Selector.MatchLabels, own) && len(found.Spec.Selector.MatchExpressions) == 0
		},
	}
}

// claimName is spec.pvc as a claim's name is spelled.
func claimName(viewer *v1alpha1.PVCViewer) string {
	return strings.ToLower(strings.TrimSpace(viewer.Spec.PVC))
}

func desiredService(viewer *v1alpha1.PVCViewer, network networking) expose.Service {
	return expose.Service{
		Name:     childName(viewer),
		Labels:   childLabels(viewer),
		Selector: childLabels(viewer),
		Ports:    []corev1.ServicePort{expose.HTTPPort("", servicePort, network.target)},
	}
}

func desiredRoute(viewer *v1alpha1.PVCViewer, network networking) routing.Route {
	return routing.Route{
		Name:   childName(viewer),
		Labels: childLabels(viewer),
		Rules:  []routing.Rule{{Prefix: network.path, Port: servicePort, Rewrite: network.rewrite, Timeout: network.timeout}},
	}
}
