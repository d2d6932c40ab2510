//go:build !unit

package main

import (
	"context"
	"slices"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

func newApp(t *testing.T, c client.Client, name string, labels map[string]string) *corev1.Service {
	app := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: labels},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
	}
	testbed.Must(t, c.Create(t.Context(), app))
	return app
}

func TestCreateOrUpdateWritesOnlyWhatDiffers(t *testing.T) {
	mgr, c := testbed.Manager(t, routingtest.Start(t))
	testbed.Must(t, setUp(mgr))

	for kind, backEnd := range map[string]struct {
		apply  func(context.Context, client.Client, *corev1.Service, routing.Settings) (controllerutil.OperationResult, error)
		stored client.Object
	}{
		"virtualservice": {applyVirtualService, &istiov1.VirtualService{}},
		"httproute":      {applyHTTPRoute, &gatewayv1.HTTPRoute{}},
	} {
		t.Run(kind, func(t *testing.T) {
			app := newApp(t, c, kind, nil)
			apply := func(port int32) controllerutil.OperationResult {
				app.Spec.Ports[0].Port = port
				result, err := backEnd.apply(t.Context(), c, app, routing.DefaultSettings())
				testbed.Must(t, err)
				return result
			}
			patch := func(text string) {
				testbed.Must(t, c.Get(t.Context(), client.ObjectKeyFromObject(app), backEnd.stored))
				testbed.Must(t, c.Patch(t.Context(), backEnd.stored, client.RawPatch(types.MergePatchType, []byte(text))))
			}
			got := []controllerutil.OperationResult{apply(80), apply(80), apply(81), apply(81)}
			if want := []controllerutil.OperationResult{"created", "unchanged", "updated", "unchanged"}; !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
			patch(`{"metadata": {"labels": {"theirs": "1"}}}`)
			testbed.Must(t, testbed.Equal("after another writer's label", apply(81), "unchanged"))
			patch(`{"metadata": {"ownerReferences": null}}`)
			testbed.Must(t, testbed.Equal("after the owner is removed", apply(81), "updated"))
		})
	}

	t.Run("the controller repairs both kinds", func(t *testing.T) {
		key := client.ObjectKeyFromObject(newApp(t, c, "exposed", map[string]string{"example.com/expose": "true"}))
		for _, route := range []client.Object{&istiov1.VirtualService{}, &gatewayv1.HTTPRoute{}} {
			testbed.Eventually(t, func() error { return c.Get(t.Context(), key, route) })
			testbed.Must(t, c.Delete(t.Context(), route))
			testbed.Eventually(t, func() error { return c.Get(t.Context(), key, route) })
		}
	})
}
