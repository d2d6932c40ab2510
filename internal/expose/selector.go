package expose

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

// OfDeployment returns the Service for the owner's Deployment, which selects by its own name if the usual
// one is someone else's. Without a Deployment it selects no pod, and a new viewer does not get it yet.
func (s Service) OfDeployment(live *appsv1.Deployment) Service {
	if live == nil {
		s.lacksWorkload = true
		return s.selecting(appsv1.DefaultDeploymentUniqueLabelKey, "none")
	}
	if live.Name == s.Name {
		s.workloadSelector = live.Spec.Selector.MatchLabels
		return s
	}
	s.Selector = labels.Merge(s.Selector, live.Spec.Selector.MatchLabels)
	return s
}

// OfStatefulSet returns the Service for the owner's StatefulSet. If the usual name is someone else's, whose pods
// may have the same labels, it also selects by the pod's name.
func (s Service) OfStatefulSet(live *appsv1.StatefulSet) Service {
	if live.Name == s.Name || !workload.CanHavePods(s.Name) {
		s.workloadSelector = live.Spec.Selector.MatchLabels
		return s
	}
	return s.selecting(appsv1.StatefulSetPodNameLabel, workload.PodName(live))
}

func (s Service) selecting(key, value string) Service {
	s.Selector = labels.Merge(s.Selector, labels.Set{key: value})
	return s
}
