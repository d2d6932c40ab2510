//go:build !unit

package main

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

func TestRemovingTheWaypointsLabelsKeepsKeysThatWereSetMeanwhile(t *testing.T) {
	c := cluster{t: t}
	var err error
	c.Client, err = client.New(routingtest.Start(t), client.Options{})
	c.must(err)
	stale := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "iris"},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
	}
	ambient.ServiceLabels{"iris": {"istio.io/use-waypoint": "waypoint"}}.CopyTo(stale)
	c.must(c.Create(t.Context(), stale))
	service := stale.DeepCopy()
	c.patch(service, `{"metadata": {"labels": {"theirs": "kept"}, "annotations": {"theirs": "kept"}}}`)

	removal, labeller := ambient.ServiceLabels{"iris": nil}, &controller{client: c}
	if labeller.label(t.Context(), stale, removal) != nil {
		c.must(labeller.label(t.Context(), service, removal)) // as the next reconcile does
	}
	stored := &corev1.Service{}
	c.must(c.Get(t.Context(), client.ObjectKeyFromObject(service), stored))
	if len(stored.Labels) != 1 || stored.Labels["theirs"] != "kept" || stored.Annotations["theirs"] != "kept" {
		t.Errorf("it has %v and %v", stored.Labels, stored.Annotations)
	}
}
