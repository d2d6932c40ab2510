package guard

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
)

// The waypoint labels are listed in an annotation of their own, so that code that writes the Service's other
// labels does not remove them.
const labelsAnnotation = "routing.kubeflow.org/waypoint-labels"

// ServiceLabels is ambient.ServiceLabels.
type ServiceLabels map[string]map[string]string

// CopyTo reports whether it changed the Service.
func (l ServiceLabels) CopyTo(service *corev1.Service) bool {
	wanted, decided := l[service.Name]
	if !decided || len(wanted) == 0 && !isLabelled(service) {
		return false
	}
	oldList := service.Annotations[labelsAnnotation]
	labels := map[string]string{}
	maps.Copy(labels, service.Labels)
	for key := range strings.SplitSeq(oldList, ",") {
		delete(labels, key)
	}
	var ours []string
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if _, foreign := labels[key]; !foreign {
			labels[key], ours = wanted[key], append(ours, key)
		}
	}
	list := strings.Join(ours, ",")
	if list == oldList && maps.Equal(labels, service.Labels) {
		return false
	}
	service.Labels = labels
	if metav1.SetMetaDataAnnotation(&service.ObjectMeta, labelsAnnotation, list); list == "" {
		delete(service.Annotations, labelsAnnotation)
	}
	return true
}

func isLabelled(service *corev1.Service) bool { return service.Annotations[labelsAnnotation] != "" }

// checkLabels says what a missing label means for the route. If the label only has yet to be set, an existing
// route can stay: until then, the pods' policy denies the gateway's requests.
func checkLabels(service *corev1.Service, wanted map[string]string) (Action, *problem) {
	labelled := service.DeepCopy()
	ServiceLabels{service.Name: wanted}.CopyTo(labelled)
	keys := slices.Sorted(maps.Keys(wanted))
	for _, key := range keys {
		if labelled.Labels[key] != wanted[key] {
			return Withdraw, problemf(reason.LabelTaken, "Service %s needs the label %s=%s, but someone else has set it to %q", service.Name, key, wanted[key], service.Labels[key])
		}
	}
	for _, key := range keys {
		if service.Labels[key] != wanted[key] {
			return Hold, problemf(reason.AwaitingServiceLabels, "The route waits for Service %s to be labelled %s=%s", service.Name, key, wanted[key])
		}
	}
	return Publish, nil
}
