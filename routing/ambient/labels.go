package ambient

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The labels have a list of their own, so that they outlast a write by a builder that knows nothing
// of them.
const labelsAnnotation = "routing.kubeflow.org/waypoint-labels"

// ServiceLabels maps the name of a Service to the waypoint labels that it must have. An empty entry
// means none, and a Service without an entry keeps those that it has.
type ServiceLabels map[string]map[string]string

// CopyTo gives the Service its labels, removes those that an earlier call set and it no longer
// needs, and reports whether it changed. A label that someone else set is never touched.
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

func checkLabels(service *corev1.Service, wanted map[string]string) *problem {
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if service.Labels[key] != wanted[key] {
			return problemf("AwaitingServiceLabels", "The route waits for Service %s to be labelled %s=%s", service.Name, key, wanted[key])
		}
	}
	return nil
}
