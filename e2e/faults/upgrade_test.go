package faults_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/harness"
)

// storedFormats has one commit for each format in which a release has stored objects.
var storedFormats = []string{"1ab9e5b"}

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
			written := slices.DeleteFunc(writes(t)[since:], func(r cluster.Request) bool {
				return r.ObjectRef.Subresource == "status" || r.ObjectRef.Namespace != plain.name && r.ObjectRef.Namespace != awkward.name
			})
			// The one write takes the labels off by which a tool would prune the StatefulSet.
			labels := field(awkward.childrenOf(t, awkward.notebook, "StatefulSet")[0], "metadata.labels")
			if len(written) != 1 || strings.Contains(labels, "tracked") || !strings.Contains(labels, "blue") {
				t.Errorf("the upgrade wrote %v, and left the labels %s", written, labels)
			}

			checkRespelling(t, plain)
			awkward.revokeOwner(t)
			awkward.awaitCount(t, 0, "VirtualService", "HTTPRoute")
		})
	}
}
