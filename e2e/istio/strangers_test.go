//go:build istio

package istio_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
)

const randomServers = 30

// These are what a tenant may write on her own objects, with values that the injector takes.
var (
	tenantsLabels = map[string][]string{
		"sidecar.istio.io/inject":       {"false", "true", "False"},
		"security.istio.io/tlsMode":     {"disabled"},
		"istio.io/dataplane-mode":       {"none", "ambient"},
		"istio.io/use-waypoint":         {"none"},
		"istio.io/ingress-use-waypoint": {"false"},
		"istio.io/rev":                  {"default", "other"},
		"app":                           {"dashboard"},
	}
	tenantsAnnotations = map[string][]string{
		"sidecar.istio.io/inject":                         {"false", "true"},
		"sidecar.istio.io/interceptionMode":               {"NONE", "TPROXY"},
		"sidecar.istio.io/proxyCPU":                       {"10m"},
		"traffic.sidecar.istio.io/excludeInboundPorts":    {"8888", "7078", "4040,6006"},
		"traffic.sidecar.istio.io/includeInboundPorts":    {"", "*", "8888", "7078"},
		"traffic.sidecar.istio.io/excludeInterfaces":      {"eth0", "eth1"},
		"status.sidecar.istio.io/port":                    {"8888", "15020"},
		"proxy.istio.io/config":                           {"interceptionMode: NONE", "holdApplicationUntilProxyStarts: true"},
		"ambient.istio.io/redirection":                    {"disabled"},
		"notebooks.kubeflow.org/http-rewrite-uri":         {"/", "/metrics", "/healthz/", "/a/.."},
		"notebooks.kubeflow.org/http-headers-request-set": {`{"kubeflow-userid": "NAME@example.com"}`, `{"Host": "a.example", "X-Envoy-Original-Path": "/metrics"}`},
		"notebooks.kubeflow.org/extra-ports":              {"4040", "4040,15020"},
	}
)

// someOf returns about count of the keys, each with one of its values, in JSON.
func someOf(random *rand.Rand, choices map[string][]string, count int, p profile) string {
	picked := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(choices)) {
		if values := choices[key]; random.IntN(len(choices)) < count {
			picked[key] = strings.ReplaceAll(values[random.IntN(len(values))], "NAME", string(p))
		}
	}
	text, _ := json.Marshal(picked)
	return string(text)
}

func (p profile) addRandomServer(t *testing.T, seed uint64) server {
	random := rand.New(rand.NewPCG(seed, 0))
	name := fmt.Sprintf("s%02d", seed)
	labels := someOf(random, tenantsLabels, 1, p)
	// The gateway sends plain text only to a pod that says so, and only plain text gets past a sidecar.
	if random.IntN(2) == 0 && labels == "{}" {
		labels = "{security.istio.io/tlsMode: disabled}"
	}
	metadata := "labels: " + labels + ", annotations: " + someOf(random, tenantsAnnotations, 2, p)
	if seed%10 == 9 {
		rewrites := []string{"/", "/metrics", "/pvcviewers"}
		create(t, `{apiVersion: kubeflow.org/v1alpha1, kind: PVCViewer, metadata: {namespace: %s, name: %s, %s}, spec: {pvc: data, rwoScheduling: false,
			networking: {targetPort: 8888, basePrefix: /pvcviewers, rewrite: %q},
			podSpec: {containers: [{name: a, image: a}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}}`, p, name, metadata, rewrites[seed/10%3])
		return server{"/pvcviewers/NAME/" + name + "/", "pvcviewer-" + name, 80}
	}
	switch seed % 5 {
	case 0:
		return p.addBoard(t, name, metadata)
	case 1:
		create(t, `{apiVersion: kubeflow.org/v1beta1, kind: Workspace, metadata: {namespace: %s, name: %s},
			spec: {kind: stripping, podTemplate: {podMetadata: {%s}, volumes: {}, options: {imageConfig: standard, podConfig: small}}}}`, p, name, metadata)
		return server{"/workspace/connect/NAME/" + name + "/web/", "ws-" + name, 8888}
	}
	return p.addNotebook(t, name, metadata)
}

func TestNoLabelAnnotationOrRouteOptionLetsAStrangerIn(t *testing.T) {
	paths := []string{"", "api/kernels", "a/../metrics", "ports/4040/"}
	for _, name := range openPaths {
		paths = append(paths, name, name+"/", "/"+name, name+"?a=1", "ports/4040/"+name)
	}
	for _, mode := range []struct {
		overlay, platform string
		labels            map[string]string
	}{{"sidecar", "", withSidecars}, {"waypoint", "shared-waypoint", inAmbient}} {
		t.Run(mode.overlay, func(t *testing.T) {
			s := install(t, mode.overlay, mode.platform, "ALLOWED_EXTRA_PORTS=4040")
			p := newProfile(t, mode.labels)
			t.Cleanup(func() { s.removeServers(p) })
			create(t, "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: %s, name: data}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}", p)
			var servers []server
			for seed := range uint64(randomServers) {
				servers = append(servers, p.addRandomServer(t, seed))
			}
			for _, server := range servers {
				p.pod(t, server)
			}
			for _, controller := range s.running {
				controller.Settle(t)
			}
			// Once the proxies know this one, they know all that came before it.
			last := p.addNotebook(t, "last", "")
			checks := []check{browser(p.owner(), siteURL+p.pathOf(last)).reaches(p.pod(t, last))}
			for _, server := range servers {
				for _, path := range paths {
					checks = append(checks, browser(stranger, siteURL+p.pathOf(server)+path).gets("reach no pod of the profile", func(answer xds.Answer) bool {
						return !strings.HasPrefix(answer.Pod, string(p)+"/")
					}))
				}
			}
			eventually(t, append(checks, p.someAreRoutedAndSomeAreNot(servers))...)
		})
	}
}

// someAreRoutedAndSomeAreNot shows that the sample has both kinds, and that refusing all would not pass.
func (p profile) someAreRoutedAndSomeAreNot(servers []server) check {
	return func(mesh *xds.Mesh) error {
		var routed, unrouted int
		for _, server := range servers {
			answer, err := browser(p.owner(), siteURL+p.pathOf(server)).follow(mesh)
			switch {
			case err != nil:
				return err
			case answer.Pod == "kubeflow/dashboard":
				unrouted++
			case answer.Status == http.StatusOK:
				routed++
			}
		}
		return harness.Expect(routed >= 5 && unrouted >= 3, "of %d servers, the owner reaches %d, and %d have no route", len(servers), routed, unrouted)
	}
}
