package authorino

import (
	"errors"
	"sync"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// Tenants may write policies and AuthConfigs too. Of a larger one, only the name is cached.
const maxCachedSize = 256 << 10

// mesh watches the gateways, and the policies that make a proxy ask Authorino.
type mesh struct {
	settings                routing.Settings
	providers               []string
	owners                  *watch.Owners
	policies                *watch.Kind
	istio, parents, classes gateways.Watch
	// shared has each namespace on which an owner in another one depends.
	shared sync.Map
}

func watchMesh(owners *watch.Owners, settings routing.Settings, providers []string) (*mesh, error) {
	m := &mesh{settings: settings, providers: providers, owners: owners}
	homes := []string{settings.RootNamespace, guard.WaypointNamespace("", settings)}
	if settings.UseGatewayAPI {
		homes = append(homes, settings.GatewayNamespace)
	}
	for _, entry := range settings.IstioGateways {
		homes = append(homes, gateways.IstioKey(entry, "").Namespace)
	}
	var policiesErr, istioErr, parentsErr, classesErr error
	m.policies, policiesErr = owners.Watch(guard.EmptyPolicy(), watch.Options{
		Quiet: true, AlsoIn: homes, Transform: trimPolicy, SizeLimit: func(client.Object) int { return maxCachedSize },
		Affects: func(policy client.Object) (string, bool) {
			_, isCustom := guard.AsCustom(policy)
			return m.reachOf(policy), isCustom || watch.IsStub(policy)
		},
	})
	options := watch.Options{Unwanted: true, AlsoIn: homes, Affects: func(gateway client.Object) (string, bool) { return m.reachOf(gateway), true }}
	if settings.UseIstio {
		m.istio, istioErr = gateways.NewWatch(owners, &istiov1.Gateway{}, options)
	}
	if settings.UseGatewayAPI {
		m.parents, parentsErr = gateways.NewWatch(owners, &gatewayv1.Gateway{}, options)
		options.AlsoIn = nil
		m.classes, classesErr = gateways.NewWatch(owners, &gatewayv1.GatewayClass{}, options)
	}
	return m, errors.Join(policiesErr, istioErr, parentsErr, classesErr)
}

// reachOf returns the namespace whose owners to requeue when the object changes, or "" for all.
func (m *mesh) reachOf(object client.Object) string {
	if _, shared := m.shared.Load(object.GetNamespace()); shared {
		return metav1.NamespaceAll
	}
	return object.GetNamespace()
}
