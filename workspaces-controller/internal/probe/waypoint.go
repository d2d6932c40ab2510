package probe

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
)

// Account is the ServiceAccount that probes come from.
type Account struct{ Namespace, Name string }

// ParseAccount takes namespace/name.
func ParseAccount(text string) (Account, error) {
	namespace, name, _ := strings.Cut(strings.ToLower(text), "/")
	account := Account{strings.TrimSpace(namespace), strings.TrimSpace(name)}
	if len(validation.IsDNS1123Label(account.Namespace))+len(validation.IsDNS1123Subdomain(account.Name)) > 0 {
		return Account{}, errors.New("it takes a ServiceAccount as namespace/name")
	}
	return account, nil
}

func (a Account) String() string { return a.Namespace + "/" + a.Name }

// Principal is the account's identity in the mesh.
func (a Account) Principal(trustDomain string) string {
	return trustDomain + "/ns/" + a.Namespace + "/sa/" + a.Name
}

// ThroughWaypoint returns what a waypoint must admit for the kind's probe, since no profile grants
// it. A script needs nothing: it runs through the API server.
func (p Prober) ThroughWaypoint(choice options.Choice, principal string) []ambient.Probe {
	spec := choice.Kind.Spec.PodTemplate.ActivityProbe
	if spec == nil || spec.Jupyter == nil {
		return nil
	}
	port := choice.ImagePort(spec.Jupyter.PortID)
	if port == nil {
		return nil
	}
	var probes []ambient.Probe
	for _, path := range p.jupyter(choice).Paths() {
		probes = append(probes, ambient.Probe{Port: port.Port, Principal: principal, Path: path})
	}
	return probes
}
