package main

import (
	"context"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func routeFor(app *corev1.Service) routing.Route {
	return routing.Route{Name: app.Name, Rules: []routing.Rule{
		{Prefix: "/apps/" + app.Namespace + "/" + app.Name, Service: app.Name, Port: app.Spec.Ports[0].Port},
	}}
}

func applyVirtualService(ctx context.Context, c client.Client, app *corev1.Service, settings routing.Settings) (controllerutil.OperationResult, error) {
	desired, err := routing.BuildVirtualService(app.Namespace, routeFor(app), settings)
	if err != nil {
		return controllerutil.OperationResultNone, err
	}
	stored := &istiov1.VirtualService{ObjectMeta: metav1.ObjectMeta{Namespace: desired.Namespace, Name: desired.Name}}
	return controllerutil.CreateOrUpdate(ctx, c, stored, func() error {
		routing.CopyVirtualServiceFields(desired, stored)
		return controllerutil.SetControllerReference(app, stored, c.Scheme())
	})
}

func applyHTTPRoute(ctx context.Context, c client.Client, app *corev1.Service, settings routing.Settings) (controllerutil.OperationResult, error) {
	desired, err := routing.BuildHTTPRoute(app.Namespace, routeFor(app), settings)
	if err != nil {
		return controllerutil.OperationResultNone, err
	}
	stored := &gatewayv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Namespace: desired.Namespace, Name: desired.Name}}
	return controllerutil.CreateOrUpdate(ctx, c, stored, func() error {
		routing.CopyHTTPRouteFields(desired, stored)
		return controllerutil.SetControllerReference(app, stored, c.Scheme())
	})
}
