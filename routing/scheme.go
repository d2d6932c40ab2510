package routing

import (
	"errors"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// AddToScheme registers every Istio and Gateway API type that this module reads or writes. Their
// CRDs need not be installed.
func AddToScheme(scheme *runtime.Scheme) error {
	return errors.Join(istiov1.AddToScheme(scheme), gatewayv1.Install(scheme))
}
