package ambient_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
)

// The labels come from the outcome of publishing. Update the Service when CopyTo reports a change.
func ExampleServiceLabels_CopyTo() {
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "lab", Labels: map[string]string{"team": "a"}}}
	behindWaypoint := ambient.ServiceLabels{"lab": {"istio.io/use-waypoint": "waypoint"}}
	undecided, backToSidecars := ambient.ServiceLabels{}, ambient.ServiceLabels{"lab": nil}

	for _, labels := range []ambient.ServiceLabels{behindWaypoint, behindWaypoint, undecided, backToSidecars} {
		changed := labels.CopyTo(service)
		fmt.Println(changed, service.Labels)
	}
	// Output:
	// true map[istio.io/use-waypoint:waypoint team:a]
	// false map[istio.io/use-waypoint:waypoint team:a]
	// false map[istio.io/use-waypoint:waypoint team:a]
	// true map[team:a]
}
