package route

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/render"
)

const (
	// StartedAnnotation is on a Workspace's StatefulSet, and holds the [Proxies] that its pod expects.
	StartedAnnotation = workload.OwnKeyPrefix + "http-proxy"
	maxRecordSize     = 128 << 10
)

// Proxies says how requests reach each port, without the headers that are removed.
type Proxies map[v1beta1.PortID]v1beta1.HTTPProxy

// ProxiesOf returns those that a pod of the kind expects if it starts now.
func ProxiesOf(kind *v1beta1.WorkspaceKind) Proxies {
	proxies := Proxies{}
	for _, port := range kind.Spec.PodTemplate.Ports {
		port.HTTPProxy.RequestHeaders.Remove = nil
		proxies[port.ID] = port.HTTPProxy
	}
	return proxies
}

// String returns the annotation's value. It is empty if that would be over 128 KiB, half of what an
// object's annotations can hold.
func (p Proxies) String() string {
	text, err := json.Marshal(p)
	if err != nil || len(text) > maxRecordSize {
		return ""
	}
	return string(text)
}

// ParseProxies returns nil if the text is no value of the annotation.
func ParseProxies(text string) (proxies Proxies) {
	if len(text) > maxRecordSize || json.Unmarshal([]byte(text), &proxies) != nil {
		return nil
	}
	return proxies
}

// Routable leaves out each port whose headers would cost the Workspace its route, so that a corrected kind
// applies at once.
func (p Proxies) Routable(pathOf func(v1beta1.PortID) string, settings routing.Settings) Proxies {
	renderer, routable := render.New(pathOf), Proxies{}
	for _, id := range slices.Sorted(maps.Keys(p)) {
		headers, err := RenderHeaders(renderer, p[id].RequestHeaders)
		if err == nil && CheckHeaders(headers, settings) == nil {
			routable[id] = p[id]
		}
	}
	return routable
}

// Fit returns a copy of the kind whose ports suit a pod that expects these proxies, and what that pod
// expects from now on. A port keeps its prefix handling. It also keeps the headers that it sets and adds
// if they may belong to another change that waits: one to its prefix, or with podWaits one to the pod.
//
// Tenants can write the annotation, so it never opens a port, and never lets a client's header through
// that the kind removes or overwrites.
func (p Proxies) Fit(kind *v1beta1.WorkspaceKind, podWaits bool) (fitted *v1beta1.WorkspaceKind, expected Proxies) {
	fitted, expected = new(*kind), ProxiesOf(kind)
	ports := slices.Clone(kind.Spec.PodTemplate.Ports)
	for i, port := range ports {
		started, known := p[port.ID]
		if known && (podWaits || started.RemovePathPrefix != port.HTTPProxy.RemovePathPrefix) && !equality.Semantic.DeepEqual(started, expected[port.ID]) {
			expected[port.ID] = started
			ports[i].HTTPProxy = v1beta1.HTTPProxy{
				RemovePathPrefix: started.RemovePathPrefix, RequestHeaders: keptHeaders(started.RequestHeaders, port.HTTPProxy.RequestHeaders),
			}
		}
	}
	fitted.Spec.PodTemplate.Ports = ports
	return fitted, expected
}

func keptHeaders(started, now v1beta1.RequestHeaders) v1beta1.RequestHeaders {
	kept := v1beta1.RequestHeaders{Set: maps.Clone(started.Set), Add: maps.Clone(started.Add), Remove: slices.Clone(now.Remove)}
	for _, name := range slices.Sorted(maps.Keys(now.Set)) {
		if !hasHeader(slices.Collect(maps.Keys(started.Set)), name) {
			kept.Remove = append(kept.Remove, name)
		}
	}
	isRemoved := func(name, _ string) bool { return hasHeader(kept.Remove, name) }
	maps.DeleteFunc(kept.Set, isRemoved)
	maps.DeleteFunc(kept.Add, isRemoved)
	return kept
}

func hasHeader(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(name)) })
}

// FirstSeen remembers each kind's proxies as this process first read them. They stand in for the annotation
// on a pod that Kubeflow's controller or an earlier release started, so that an upgrade need not write it.
type FirstSeen struct{ byKind sync.Map }

// Of returns the kind's first proxies.
func (f *FirstSeen) Of(kind *v1beta1.WorkspaceKind) Proxies {
	stored, _ := f.byKind.LoadOrStore(kind.Name, ProxiesOf(kind))
	proxies, _ := stored.(Proxies)
	return proxies
}
