package node

import (
	"context"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

func (n *node) addEndpoints(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.Service{}).Owns(&discoveryv1.EndpointSlice{}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(n.servicesOf)).
		Complete(reconcile.AsReconciler(n.client, endpoints{n}))
}

func (n *node) servicesOf(ctx context.Context, pod client.Object) []reconcile.Request {
	var services corev1.ServiceList
	if n.client.List(ctx, &services, client.InNamespace(pod.GetNamespace()), client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	var requests []reconcile.Request
	for _, service := range services.Items {
		if labels.SelectorFromValidatedSet(service.Spec.Selector).Matches(labels.Set(pod.GetLabels())) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&service)})
		}
	}
	return requests
}

type endpoints struct{ *node }

// Reconcile lists one ready Pod of the Service. A slice of IP addresses refuses loopback, but one
// of host names takes it, and Traefik follows that.
func (e endpoints) Reconcile(ctx context.Context, service *corev1.Service) (ctrl.Result, error) {
	if len(service.Spec.Selector) == 0 || service.DeletionTimestamp != nil {
		return ctrl.Result{}, nil
	}
	pod, err := e.readyPod(ctx, service)
	if err != nil {
		return ctrl.Result{}, err
	}
	slice := &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Namespace: service.Namespace, Name: service.Name}}
	_, err = controllerutil.CreateOrUpdate(ctx, e.client, slice, func() error {
		slice.Labels = map[string]string{discoveryv1.LabelServiceName: service.Name}
		slice.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(service, corev1.SchemeGroupVersion.WithKind("Service"))}
		slice.AddressType, slice.Ports, slice.Endpoints = discoveryv1.AddressTypeFQDN, nil, nil
		for _, port := range service.Spec.Ports {
			number := port.Port
			if pod != nil {
				number = int32(netip.MustParseAddrPort(pod.Address(containerPort(pod, port.TargetPort))).Port())
			}
			slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &port.Name, Protocol: &port.Protocol, Port: &number})
		}
		if pod != nil {
			slice.Endpoints = []discoveryv1.Endpoint{{Addresses: []string{pod.ip}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}}
		}
		return nil
	})
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		return ctrl.Result{}, nil // the cache lags, and the slice's event is on its way
	}
	return ctrl.Result{}, err
}

func (e endpoints) readyPod(ctx context.Context, service *corev1.Service) (*Pod, error) {
	var selected corev1.PodList
	if err := e.client.List(ctx, &selected, client.InNamespace(service.Namespace), client.MatchingLabels(service.Spec.Selector)); err != nil {
		return nil, err
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, object := range selected.Items {
		if pod := e.pods[client.ObjectKeyFromObject(&object)]; pod != nil && pod.UID == object.UID && workload.IsReady(&object) {
			return pod, nil
		}
	}
	return nil, nil
}

func containerPort(pod *Pod, target intstr.IntOrString) int32 {
	for _, port := range pod.Spec.Containers[0].Ports {
		if target.Type == intstr.String && port.Name == target.StrVal {
			return port.ContainerPort
		}
	}
	return target.IntVal
}
