//go:build !unit

package main

import (
	"fmt"
	"os"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

// start runs the controller under the role that its markers generate.
func start(t *testing.T, settings routing.Settings) client.Client {
	server := routingtest.Start(t, "config/serving.example.com_models.yaml")
	_, admin := testbed.Manager(t, server)
	addModelToScheme(admin.Scheme())
	testbed.Must(t, rbacv1.AddToScheme(admin.Scheme()))
	role := &rbacv1.ClusterRole{}
	text, err := os.ReadFile("config/role.yaml")
	testbed.Must(t, err)
	testbed.Must(t, yaml.UnmarshalStrict(text, role))
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: role.ObjectMeta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: role.Name}},
	}
	testbed.Must(t, admin.Create(t.Context(), role))
	testbed.Must(t, admin.Create(t.Context(), binding))

	server.Impersonate.UserName = role.Name
	mgr, _ := testbed.Manager(t, server)
	testbed.Must(t, addController(mgr, settings, "models.example.com"))
	return admin
}

func TestAModelIsRoutedOnBothBackEndsThroughARollout(t *testing.T) {
	settings := routing.DefaultSettings()
	settings.UseGatewayAPI, settings.HTTPRouteNamespace = true, "kubeflow"
	c, model := start(t, settings), iris(ModelSpec{Predictor: "stable", Canary: "next", CanaryPercent: 10})
	await := func(want string) {
		t.Helper()
		testbed.Eventually(t, func() error { return testbed.Equal("routes", describe(t, c), want) })
	}
	testbed.Must(t, c.Create(t.Context(), model))
	await("iris 90 10, iris-path 90 10, default.iris 90 10, default.iris-path 90 10, ")
	for _, name := range []string{"default.iris", "default.iris-path"} {
		testbed.Must(t, routingtest.AcceptHTTPRoute(t.Context(), c, client.ObjectKey{Namespace: "kubeflow", Name: name}))
	}
	testbed.Eventually(t, func() error {
		testbed.Must(t, c.Get(t.Context(), client.ObjectKeyFromObject(model), model))
		return testbed.Equal("URL", model.Status.URL, "http://iris.default.models.example.com/")
	})

	before := model.DeepCopy()
	model.Spec.CanaryPercent = 100
	testbed.Must(t, c.Patch(t.Context(), model, client.MergeFrom(before)))
	await("iris 0, iris-path 0, default.iris 1, default.iris-path 1, ")

	// This API server has no garbage collector, which would take the VirtualServices.
	testbed.Must(t, c.Delete(t.Context(), model))
	await("iris 0, iris-path 0, ")
}

// describe lists each route object with the weights of its first rule.
func describe(t *testing.T, c client.Client) (text string) {
	services, routes := &istiov1.VirtualServiceList{}, &gatewayv1.HTTPRouteList{}
	testbed.Must(t, c.List(t.Context(), services))
	testbed.Must(t, c.List(t.Context(), routes))
	for _, service := range services.Items {
		text += service.Name
		for _, backend := range service.Spec.GetHttp()[0].GetRoute() {
			text += fmt.Sprint(" ", backend.GetWeight())
		}
		text += ", "
	}
	for _, route := range routes.Items {
		text += route.Name
		for _, backend := range route.Spec.Rules[0].BackendRefs {
			text += fmt.Sprint(" ", *backend.Weight)
		}
		text += ", "
	}
	return text
}
