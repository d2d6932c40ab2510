package routingtest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
)

// CreateGateways makes the gateways of the back ends that are on, and the waypoint, as a working mesh
// would have them. The settings must give each one's namespace, which is made too. The gateways serve
// every host on port 80. One that exists keeps its spec.
func CreateGateways(ctx context.Context, config *rest.Config, settings routing.Settings) error {
	scheme := runtime.NewScheme()
	if err := routing.AddToScheme(scheme); err != nil {
		return err
	}
	c, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	var errs []error
	for _, entry := range settings.IstioGateways {
		if key := gateways.IstioKey(entry, ""); settings.UseIstio {
			gateway := &istiov1.Gateway{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
			gateway.Spec.Servers = []*istioapi.Server{{Port: &istioapi.Port{Name: "http", Protocol: "HTTP", Number: 80}, Hosts: []string{"*"}}}
			errs = append(errs, createWithNamespace(ctx, c, gateway))
		}
	}
	if settings.UseGatewayAPI {
		errs = append(errs, createProgrammed(ctx, c, settings.GatewayNamespace, settings.GatewayName, "istio", gatewayv1.Listener{Name: "http", Protocol: "HTTP", Port: 80}))
	}
	if namespace, name, found := strings.Cut(settings.Waypoint, "/"); found {
		errs = append(errs, createProgrammed(ctx, c, namespace, name, "istio-waypoint", gatewayv1.Listener{Name: "mesh", Protocol: "HBONE", Port: 15008}))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("create the gateways: %w", err)
	}
	return nil
}

func createWithNamespace(ctx context.Context, c client.Client, object client.Object) error {
	if err := c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.GetNamespace()}}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return client.IgnoreAlreadyExists(c.Create(ctx, object))
}

func createProgrammed(ctx context.Context, c client.Client, namespace, name string, class gatewayv1.ObjectName, listener gatewayv1.Listener) error {
	listener.AllowedRoutes = &gatewayv1.AllowedRoutes{Namespaces: &gatewayv1.RouteNamespaces{From: ptr.To(gatewayv1.NamespacesFromAll)}}
	gateway := &gatewayv1.Gateway{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       gatewayv1.GatewaySpec{GatewayClassName: class, Listeners: []gatewayv1.Listener{listener}},
	}
	if err := errors.Join(createWithNamespace(ctx, c, gateway), c.Get(ctx, client.ObjectKeyFromObject(gateway), gateway)); err != nil {
		return err
	}
	meta.SetStatusCondition(&gateway.Status.Conditions, metav1.Condition{Type: "Programmed", Reason: "Programmed", Status: metav1.ConditionTrue, ObservedGeneration: gateway.Generation})
	return c.Status().Update(ctx, gateway)
}
