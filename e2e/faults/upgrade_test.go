package faults_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// storedFormats has one commit for each format in which a release has stored objects.
var storedFormats = []string{"1ab9e5b", "111e7fd"}

// The first format has labels on a StatefulSet by which a tool would prune it, and one write takes them off.
var otherWrites = map[string]int{"1ab9e5b": 1}

func TestAnUpgradeRestartsNoPodAndReplacesNoChild(t *testing.T) {
	for _, commit := range storedFormats {
		t.Run(commit, func(t *testing.T) {
			begin(t).kill()
			current := harness.Cluster.Checkout
			t.Cleanup(func() { harness.Cluster.Checkout = current })
			useRelease(t, commit)
			released := startFleet(t, harness.Both)

			plain, awkward := newProfile(t), newProfile(t)
			plain.notebook.createWith(t, withMemory(plain.notebook, "1Gi"))
			plain.viewer.createWith(t, withMemory(plain.viewer, "1Gi"))
			// These Services give the Notebook's and the Tensorboard's their fallback names.
			for _, s := range awkward.slots[:2] {
				harness.Create(t, asForeign(parse(t, `{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: %s}, spec: {ports: [{port: 1}]}}`, awkward.name, s.owner().GetName()), "first"))
			}
			awkward.notebook.createWith(t, `{"metadata": {"labels": {"team": "blue", `+labelsOfTools+`}}}`)
			awkward.workspace.createWith(t, awkward.workspace.kind.stop)
			profiles := []profile{plain, awkward}
			var before []map[string]types.UID
			for _, p := range profiles {
				p.run(t, p.slots...)
				before = append(before, p.uids(t, childKinds...))
			}
			released.kill()

			since := len(writes(t))
			harness.Cluster.Checkout = current
			// As on Istio. Traefik's class says that it has no timeouts, so each HTTPRoute would lose that field.
			upgraded := startFleet(t, harness.Both, func(string) string { return "K8S_GATEWAY_FEATURES=HTTPRouteRequestTimeout=true" })
			for _, controller := range upgraded.running {
				controller.Settle(t)
			}
			for i, p := range profiles {
				p.awaitConverged(t, harness.Both)
				checkSame(t, before[i], p.uids(t, childKinds...))
			}
			routeWrites := map[string]int{}
			written := slices.DeleteFunc(writes(t)[since:], func(r cluster.Request) bool {
				at := r.ObjectRef
				if at.Subresource == "status" || at.Namespace != plain.name && at.Namespace != awkward.name {
					return true
				}
				// Each route is patched once, so that it removes the login's token.
				route := at.Resource + " " + at.Namespace + "/" + at.Name
				routeWrites[route]++
				return r.Verb == "patch" && (at.Resource == "virtualservices" || at.Resource == "httproutes") && routeWrites[route] == 1
			})
			labels := field(awkward.childrenOf(t, awkward.notebook, "StatefulSet")[0], "metadata.labels")
			if len(written) != otherWrites[commit] || strings.Contains(labels, "tracked") || !strings.Contains(labels, "blue") {
				t.Errorf("the upgrade wrote %v, and left the labels %s", written, labels)
			}

			checkRespelling(t, plain)
			awkward.revokeOwner(t)
			awkward.awaitCount(t, 0, "VirtualService", "HTTPRoute")
		})
	}
}
