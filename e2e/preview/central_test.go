package preview_test

import (
	"testing"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

func TestCentralRoutesAreForetold(t *testing.T) {
	namespace, central := harness.Namespace(t), harness.Namespace(t)
	setting := "HTTPROUTE_NAMESPACE=" + central
	routeOf := func(name string) string { return namespace + ".notebook-" + namespace + "-" + name }
	owners := create(t, namespace, notebook("lab", "", "")+notebook("gone", "", ""))
	converge(t, notebooks, namespace, 2, harness.Ambient)
	r := newReader(t, notebooks)

	r.foretell(t, namespace, harness.Ambient, setting).says(t, setting+"\n",
		"  create ReferenceGrant lab.from."+central+"\n", "  create HTTPRoute "+central+"/"+routeOf("lab")+"\n",
		"  delete HTTPRoute notebook-"+namespace+"-lab (waits for the gateway")

	harness.Delete(t, owners[1])
	r.dryRun(t, 1, harness.Ambient, setting).says(t,
		"Deleted Notebooks\n  delete HTTPRoute "+central+"/"+routeOf("gone")+"\n", "Objects read: 1.", "0 to create, 0 to change, 1 to delete.")
	if !harness.Exists[gatewayv1.HTTPRoute](t, central, routeOf("gone")) {
		t.Error("the dry run deleted the route")
	}
	r.foretell(t, namespace, harness.Ambient, setting)

	r.foretell(t, namespace, harness.Ambient).says(t,
		"  delete HTTPRoute "+central+"/"+routeOf("lab")+" (waits for the gateway", "  delete ReferenceGrant lab.from."+central+" (waits for the gateway")

	r.foretell(t, namespace, harness.Ambient, setting)
	r.foretell(t, namespace, harness.Sidecar).says(t, "  delete HTTPRoute "+central+"/"+routeOf("lab")+"\n", "  delete ReferenceGrant lab.from."+central+"\n")
}
