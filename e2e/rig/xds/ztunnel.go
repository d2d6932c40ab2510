//go:build istio

package xds

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// ztunnel is what istiod has for every ztunnel. Its types are in Istio's own module, which we do not
// import, so this is the JSON of istiod's debug page.
type ztunnel struct {
	text []byte

	Workloads []workload
	Services  []struct {
		Hostname, Namespace string
		Addresses           []struct{ Address []byte }
		Waypoint            *struct{ Hostname struct{ Hostname string } }
	}
	Policies []struct {
		Namespace, Name, Scope, Action string
		DryRun                         bool
		// A policy matches if any group does, a group if all its rules do, and a rule if any match does.
		Groups []struct {
			Rules []struct{ Matches []json.RawMessage }
		}
	}
}

type workload struct {
	Addresses              [][]byte
	TunnelProtocol, Status string
	AuthorizationPolicies  []string
	Services               map[string]struct {
		Ports []struct{ ServicePort, TargetPort int }
	}
}

func (w workload) ip() string { return string(w.Addresses[0]) }

func fetchZtunnel(ctx context.Context, address string) (config ztunnel, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/debug/ambientz", http.NoBody)
	if err != nil {
		return config, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return config, err
	}
	defer func() { _ = response.Body.Close() }()
	if config.text, err = io.ReadAll(response.Body); err == nil {
		err = json.Unmarshal(config.text, &config)
	}
	return config, err
}

// resolve finds the workload and its port for a pod's address or a Service's name.
func (z ztunnel) resolve(host string, port int) (workload, int, bool) {
	for _, candidate := range z.Workloads {
		if len(candidate.Addresses) == 0 {
			continue
		}
		if candidate.ip() == host {
			return candidate, port, true
		}
		for key, service := range candidate.Services {
			for _, ports := range service.Ports {
				if strings.HasSuffix(key, "/"+host) && ports.ServicePort == port && candidate.Status != "UNHEALTHY" {
					return candidate, ports.TargetPort, true
				}
			}
		}
	}
	return workload{}, 0, false
}

// leaveZtunnel sends a call for a Service with a waypoint there. Any other goes to a workload, in a
// tunnel if that takes one, and otherwise in plain text, without the caller's identity.
func (w *walk) leaveZtunnel(identity string) {
	for _, service := range w.ztunnel.Services {
		if service.Hostname == w.request.Host && service.Waypoint != nil {
			if waypoint, _, found := w.ztunnel.resolve(service.Waypoint.Hostname.Hostname, 15008); found {
				w.arrive(call{ip: string(service.Addresses[0].Address), port: w.request.Port, via: waypoint.ip(), identity: identity, hbone: true})
			}
			return
		}
	}
	if to, port, found := w.ztunnel.resolve(w.request.Host, w.request.Port); found && to.TunnelProtocol == "HBONE" {
		w.arrive(call{ip: to.ip(), port: port, identity: identity, hbone: true})
	} else {
		w.leaveInPlainText()
	}
}

// admits applies the global policies, those of the pod's namespace and those that select the pod.
func (z ztunnel) admits(pod *corev1.Pod, in call) bool {
	self, _, found := z.resolve(pod.Status.PodIP, 0)
	if !found {
		giveUp("istiod has no workload for pod %s/%s", pod.Namespace, pod.Name)
	}
	var anyAllow, allowed bool
	for _, policy := range z.Policies {
		// JSON leaves out the first value of an enumeration: the scope GLOBAL, and the action ALLOW.
		applies := policy.Scope == "" || policy.Scope == "NAMESPACE" && policy.Namespace == pod.Namespace ||
			slices.Contains(self.AuthorizationPolicies, policy.Namespace+"/"+policy.Name)
		if !applies || policy.DryRun {
			continue
		}
		var matched bool
		for _, group := range policy.Groups {
			matched = matched || all(group.Rules, func(rule struct{ Matches []json.RawMessage }) bool {
				return len(rule.Matches) == 0 || slices.ContainsFunc(rule.Matches, in.matches)
			})
		}
		if policy.Action == "DENY" && matched {
			return false
		}
		if policy.Action == "" {
			anyAllow, allowed = true, allowed || matched
		}
	}
	return allowed || !anyAllow
}

type stringMatch struct {
	Exact, Prefix, Suffix *string
	Presence              *struct{}
}

func (c call) matches(text json.RawMessage) bool {
	var match struct {
		Namespaces, NotNamespaces, Principals, NotPrincipals []stringMatch
		DestinationPorts, NotDestinationPorts                []int
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	must(decoder.Decode(&match))
	// istiod leaves a match empty if it had only HTTP fields, and ztunnel skips an empty one.
	if reflect.ValueOf(match).IsZero() {
		return false
	}

	_, namespace, _ := strings.Cut(c.identity, "/ns/")
	namespace, _, _ = strings.Cut(namespace, "/")
	is := func(value string) func(stringMatch) bool {
		return func(m stringMatch) bool {
			return value != "" && (m.Presence != nil || m.Exact != nil && value == *m.Exact ||
				m.Prefix != nil && strings.HasPrefix(value, *m.Prefix) || m.Suffix != nil && strings.HasSuffix(value, *m.Suffix))
		}
	}
	return within(match.Namespaces, match.NotNamespaces, is(namespace)) && within(match.Principals, match.NotPrincipals, is(c.identity)) &&
		within(match.DestinationPorts, match.NotDestinationPorts, func(port int) bool { return port == c.port })
}

func within[T any](only, except []T, matches func(T) bool) bool {
	return (len(only) == 0 || slices.ContainsFunc(only, matches)) && !slices.ContainsFunc(except, matches)
}
