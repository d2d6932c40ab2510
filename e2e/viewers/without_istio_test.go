package viewers_test

import (
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

func TestWithoutIstiosCRDPodsRunAndWebhooksAnswer(t *testing.T) {
	serve := func(served bool) {
		harness.Edit(t, "", "virtualservices.networking.istio.io", func(crd *apiextensionsv1.CustomResourceDefinition) {
			for i := range crd.Spec.Versions {
				crd.Spec.Versions[i].Served = served
			}
		})
		harness.Eventually(t, func() error {
			err := harness.Cluster.Client.List(t.Context(), &istiov1.VirtualServiceList{})
			return harness.Expect((err == nil) == served, "listing VirtualServices gives %v", err)
		})
	}
	serve(false)
	defer serve(true)

	// With no settings at all, both controllers want Istio.
	harness.Start(t, boards, nil)
	harness.Start(t, viewers, nil)
	namespace := namespaceWithClaim(t)
	board, viewer := newBoard(namespace, "logs", "s3://bucket"), newViewer(namespace, "data")
	viewer.Spec.PodSpec = corev1.PodSpec{}
	harness.Create(t, board, viewer)

	harness.Await(t, namespace, "logs", boardIs("RouteRefused", "Available"))
	harness.Await(t, namespace, "data", viewerUnreachable, viewerHas("RouteReady", "False", "KindNotServed"))
	harness.AwaitWarning(t, board, "RouteRefused", "VirtualService")
}
