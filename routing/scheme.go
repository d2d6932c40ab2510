package routing

import (
	"errors"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"
)

// AddToScheme registers every type that this module reads or writes. The CRDs of Istio and the
// Gateway API need not be installed.
func AddToScheme(scheme *runtime.Scheme) error {
	return errors.Join(corev1.AddToScheme(scheme), istiov1.AddToScheme(scheme), gatewayv1.Install(scheme), gatewayv1beta1.Install(scheme))
}
