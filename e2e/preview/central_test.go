package preview_test

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/harness"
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

func TestOnlyCentralRoutesNeedTheRightToReferenceGrants(t *testing.T) {
	namespace := harness.Namespace(t)
	create(t, namespace, notebook("lab", "", ""))
	converge(t, notebooks, namespace, 1, harness.Ambient)
	r := newReader(t, notebooks, func(role *rbacv1.ClusterRole) {
		for i, rule := range role.Rules {
			role.Rules[i].Resources = slices.DeleteFunc(rule.Resources, func(resource string) bool { return resource == "referencegrants" })
		}
	})
	r.dryRun(t, 0, harness.Ambient).says(t, "Warnings: 0.")
	r.dryRun(t, 2, harness.Ambient, "HTTPROUTE_NAMESPACE=kubeflow").says(t, "may not list and watch ReferenceGrant")
}
