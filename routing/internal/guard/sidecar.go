package guard

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
)

const (
	includedPortsKey = "traffic.sidecar.istio.io/includeInboundPorts"
	excludedPortsKey = "traffic.sidecar.istio.io/excludeInboundPorts"
	overridesKey     = "proxy.istio.io/overrides"
	proxyConfigKey   = "proxy.istio.io/config"

	// A real one has a few short lines.
	maxProxyConfigSize = 8 << 10
)

// Istio never sends these ports through the sidecar's checks.
var istiosOwnPorts = []int32{15008, 15020, 15021, 15090}

// The sidecar's annotations are those under these domains. One that is not known to be harmless may turn it off.
var sidecarDomains = []string{"sidecar.istio.io", "proxy.istio.io", "inject.istio.io"}

// harmlessAnnotations are prefixes of keys that have no bearing on the requests that come in.
var harmlessAnnotations = []string{
	sidecarStatusKey, injectKey, "readiness.status.sidecar.istio.io/",
	"traffic.sidecar.istio.io/includeOutbound", "traffic.sidecar.istio.io/excludeOutbound",
	"sidecar.istio.io/proxyCPU", "sidecar.istio.io/proxyMemory", "sidecar.istio.io/proxyImageType", "sidecar.istio.io/nativeSidecar",
	"sidecar.istio.io/logLevel", "sidecar.istio.io/agentLogLevel", "sidecar.istio.io/componentLogLevel",
	"sidecar.istio.io/stats", "sidecar.istio.io/extraStatTags", "sidecar.istio.io/rewriteAppHTTPProbers", "sidecar.istio.io/capNetBindService",
}

// The same for the fields of proxyConfigKey, and for the variables in its proxyMetadata.
var (
	harmlessProxyFields = []string{
		"holdApplicationUntilProxyStarts", "terminationDrainDuration", "drainDuration", "concurrency", "proxyStatsMatcher", "extraStatTags", "tracing",
	}
	harmlessProxyVariables = []string{
		"ISTIO_META_DNS_CAPTURE", "ISTIO_META_DNS_AUTO_ALLOCATE", "ISTIO_META_IDLE_TIMEOUT", "EXIT_ON_ZERO_ACTIVE_CONNECTIONS", "MINIMUM_DRAIN_DURATION",
	}
)

// judgeSidecar returns Withdraw if requests to a port of the Service bypass the pod's sidecar, Hold if
// they may, and no problem if they pass through it.
func judgeSidecar(pod *corev1.Pod, service *corev1.Service) (Action, *problem) {
	bypassed := func(cause string) (Action, *problem) {
		return Withdraw, problemf(reason.OutsideMesh, "Nothing would check requests to %s: %s", nameOf(pod), cause)
	}
	if refusesSidecar(pod) {
		return bypassed("it sets " + injectKey + " to false. " + removeOptOut)
	}
	ports := portsBehind(service, *pod)
	for _, port := range ports {
		if slices.Contains(istiosOwnPorts, port) {
			return bypassed("port " + strconv.Itoa(int(port)) + " is one of Istio's own. Use another")
		}
	}
	var unknown string
	for _, key := range slices.Sorted(maps.Keys(pod.Annotations)) {
		switch judgeAnnotation(key, strings.TrimSpace(pod.Annotations[key]), ports) {
		case Withdraw:
			return bypassed("its annotation " + key + " keeps a routed port (" + listOf(ports) + ") from the sidecar. Change that, " +
				"and restart the server. Only other ports, such as Spark's, may be excluded")
		case Hold:
			unknown = key
		case Publish:
		}
	}
	if unknown == "" {
		return Publish, nil
	}
	change := "its annotation " + unknown
	if unknown == overridesKey {
		change = "a container of its own with the name of one of Istio's"
	}
	return Hold, problemf(reason.EnforcementUnknown, "Cannot tell whether requests to %s are checked, since %s changes the sidecar. "+
		"Remove that, and restart the server. Until then, it gets no new route or port", nameOf(pod), change)
}

func judgeAnnotation(key, value string, ports []int32) Action {
	var safe bool
	switch key {
	case includedPortsKey:
		listed, readable := parsePorts(value)
		safe = value == "*" || readable && !slices.ContainsFunc(ports, func(port int32) bool { return !slices.Contains(listed, port) })
	case excludedPortsKey, "status.sidecar.istio.io/port":
		listed, readable := parsePorts(value)
		safe = readable && !slices.ContainsFunc(ports, func(port int32) bool { return slices.Contains(listed, port) })
	case "sidecar.istio.io/interceptionMode":
		safe = intercepts(value)
	case "traffic.sidecar.istio.io/excludeInterfaces", "traffic.sidecar.istio.io/kubevirtInterfaces", "istio.io/reroute-virtual-interfaces":
		// Requests arrive at eth0. To iptables, a name that ends in "+" is a pattern.
		safe = !slices.Contains(itemsOf(value), "eth0") && !strings.Contains(value, "+")
	case "inject.istio.io/templates":
		return judgeTemplates(itemsOf(value))
	case proxyConfigKey:
		return judgeProxyConfig(value)
	default:
		if isSidecarAnnotation(key) && !slices.ContainsFunc(harmlessAnnotations, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			return Hold
		}
		return Publish
	}
	if safe {
		return Publish
	}
	return Withdraw
}

func isSidecarAnnotation(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return slices.ContainsFunc(sidecarDomains, func(known string) bool { return strings.HasSuffix("."+domain, "."+known) })
}

func intercepts(mode string) bool { return mode == "REDIRECT" || mode == "TPROXY" }

// judgeTemplates knows Istio's own templates. Only "sidecar" gives a proxy that takes the pod's requests.
func judgeTemplates(names []string) Action {
	switch {
	case slices.ContainsFunc(names, func(name string) bool { return name == "gateway" || strings.HasPrefix(name, "grpc-") }):
		return Withdraw
	case slices.Equal(names, []string{"sidecar"}):
		return Publish
	}
	return Hold
}

func judgeProxyConfig(text string) Action {
	var config map[string]any
	if len(text) > maxProxyConfigSize || yaml.Unmarshal([]byte(text), &config) != nil {
		return Hold
	}
	action := Publish
	for field, value := range config {
		known := slices.Contains(harmlessProxyFields, field)
		switch field {
		case "interceptionMode", "interception_mode":
			mode, _ := value.(string)
			if !intercepts(mode) {
				return Withdraw
			}
			known = true
		case "proxyMetadata", "proxy_metadata":
			variables, _ := value.(map[string]any)
			if variables["DISABLE_ENVOY"] != nil {
				return Withdraw
			}
			known = !slices.ContainsFunc(slices.Collect(maps.Keys(variables)), func(name string) bool { return !slices.Contains(harmlessProxyVariables, name) })
		}
		if !known {
			action = Hold
		}
	}
	return action
}

func parsePorts(text string) (ports []int32, readable bool) {
	for _, item := range itemsOf(text) {
		port, err := strconv.ParseUint(item, 10, 16)
		// iptables reads a leading zero as octal.
		if err != nil || port > 0 && item[0] == '0' {
			return nil, false
		}
		ports = append(ports, int32(port))
	}
	return ports, true
}

func itemsOf(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func listOf(ports []int32) string {
	texts := make([]string, len(ports))
	for i, port := range ports {
		texts[i] = strconv.Itoa(int(port))
	}
	return strings.Join(texts, ", ")
}
