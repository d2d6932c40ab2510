package pvcviewer

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/children"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/urlpath"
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

var childrenOfViewers = children.Kind{Of: func(viewer client.ObjectKey) children.Description {
	name, labels := childName(viewer.Name), childLabels(viewer.Name)
	return children.Description{
		Name: name, RouteName: name, Labels: labels, Selector: labels, NameKey: instanceLabel, IsPort: expose.IsHTTPPort("", servicePort),
		Path: urlpath.PVCViewer("", viewer.Namespace, viewer.Name), // under any base prefix
	}
}}

func childName(viewer string) string { return "pvcviewer-" + viewer }

// childLabels cuts the instance to the length of a label. nameLabel still tells viewers apart.
func childLabels(viewer string) map[string]string {
	instance := childName(viewer)
	instance = strings.TrimRight(instance[:min(len(instance), validation.DNS1123LabelMaxLength)], ".-")
	return map[string]string{nameLabel: viewer, instanceLabel: instance, partOfLabel: partOf}
}

func desiredViewer(viewer *v1alpha1.PVCViewer) workload.Viewer {
	own := childLabels(viewer.Name)
	return workload.Viewer{
		Name:      childName(viewer.Name),
		Labels:    own,
		Selector:  own,
		Template:  corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: own}, Spec: viewer.Spec.PodSpec},
		Inputs:    viewer.Spec.PodSpec,
		Claim:     claimName(viewer),
		NearClaim: viewer.Spec.RWOScheduling,
		Generated: isDefaultPod(viewer.Spec.PodSpec),
		Scalable:  true,
	}
}

// claimName is spec.pvc as a claim's name is spelled.
func claimName(viewer *v1alpha1.PVCViewer) string {
	return strings.ToLower(strings.TrimSpace(viewer.Spec.PVC))
}

func desiredService(viewer *v1alpha1.PVCViewer, network networking) expose.Service {
	return expose.Service{
		Name:     childName(viewer.Name),
		Labels:   childLabels(viewer.Name),
		Selector: childLabels(viewer.Name),
		Ports:    []corev1.ServicePort{expose.HTTPPort("", servicePort, network.target)},
	}
}

func desiredRoute(viewer *v1alpha1.PVCViewer, network networking) routing.Route {
	return routing.Route{
		Name:   childName(viewer.Name),
		Labels: childLabels(viewer.Name),
		Rules:  []routing.Rule{{Prefix: network.path, Port: servicePort, Rewrite: network.rewrite, Timeout: network.timeout}},
	}
}
