package tensorboard

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/urlpath"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
)

const (
	servicePort    = 80
	requestTimeout = 300 * time.Second
)

func desiredService(board *v1alpha1.Tensorboard, deployed workload.Deployed) expose.Service {
	return expose.Service{
		Name:     board.Name,
		Selector: serviceSelector(board.Name, deployed.Pods),
		Ports:    []corev1.ServicePort{expose.HTTPPort(board.Name, servicePort, intstr.FromInt32(containerPort))},
	}
}

// serviceSelector selects the pod that is serving. A pod from Kubeflow's controller could get NameLabel
// only by a restart, so its pod-template-hash label is used to exclude a Notebook's pod with the same
// appLabel.
func serviceSelector(name string, pods []*corev1.Pod) map[string]string {
	serving := cmp.Or(first(pods, workload.IsReady), first(pods, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }))
	if serving == nil && len(pods) > 0 {
		serving = pods[0]
	}
	if serving == nil || serving.Labels[NameLabel] == name {
		return podSelector(name)
	}
	return map[string]string{appLabel: name, appsv1.DefaultDeploymentUniqueLabelKey: serving.Labels[appsv1.DefaultDeploymentUniqueLabelKey]}
}

func desiredRoute(board *v1alpha1.Tensorboard) routing.Route {
	return routing.Route{Name: board.Name, Rules: []routing.Rule{{
		Prefix: urlpath.Tensorboard(board.Namespace, board.Name), Port: servicePort, Rewrite: "/", Timeout: requestTimeout,
	}}}
}
