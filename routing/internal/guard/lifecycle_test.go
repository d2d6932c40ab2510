//go:build !unit

package guard_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
)

func TestPoliciesComeBeforeLabelsAndRoutesAndNothingIsWrittenAgain(t *testing.T) {
	i := newImporter(t)
	i.startPublished(t)
	i.checkWrites(t, 0, "POST authorizationpolicies", "POST authorizationpolicies", "PUT services/lab", "POST virtualservices", "POST httproutes")
	testbed.Must(t, testbed.Equal("labels", i.labelsOf(t, "lab"), map[string]string{
		"istio.io/use-waypoint": "waypoint", "istio.io/use-waypoint-namespace": i.home, "istio.io/ingress-use-waypoint": "true",
	}))
	for _, policy := range i.policies(t) {
		if !metav1.IsControlledBy(&policy, i.ConfigMap) {
			t.Errorf("%s would outlive its owner", policy.GetName())
		}
	}
	i.start(t)
	i.checkWrites(t, 0)
}

func TestTurningTheWaypointOffRemovesTheRouteThenTheLabelsThenThePolicies(t *testing.T) {
	i := newImporter(t)
	i.startPublished(t)
	i.settings.Waypoint, i.settings.UseGatewayAPI = "", false
	i.start(t)
	i.awaitObjects(t, "VirtualService", "")
	i.checkWrites(t, 0, "DELETE httproutes/lab", "PUT services/lab", "DELETE authorizationpolicies/lab-pods", "DELETE authorizationpolicies/lab-waypoint")
	testbed.Must(t, testbed.Equal("labels", i.labelsOf(t, "lab"), map[string]string{}))
}

func TestWithoutAWaypointNothingElseIsReadWrittenOrLogged(t *testing.T) {
	i := newImporter(t)
	i.settings.Waypoint = ""
	testbed.Patch(t, i.service, "metadata: {labels: {istio.io/use-waypoint: by-hand}}")
	i.start(t)
	i.checkWrites(t, 0, "POST virtualservices", "POST httproutes")
	testbed.Must(t, testbed.Equal("reads", i.Requests(`GET /api/v1/namespaces`), []string{}))
	// The check that the kind may be watched ends at once, and has no timeout.
	for _, watch := range i.Requests(`authorizationpolicies.*timeoutSeconds`) {
		if !strings.Contains(watch, "owner-kind%3Dconfigmap") {
			t.Errorf("other people's policies are cached: %s", watch)
		}
	}
	testbed.Must(t, testbed.Equal("log", i.Log(`Kind is|"error"=`), []string{}))
}

func TestARemovedContributorLosesAccess(t *testing.T) {
	for action, outcome := range map[string]string{"publish": published, "keep": "Ready/Kept", "invalid": "Refused/InvalidRoute"} {
		t.Run(action, func(t *testing.T) {
			i := newImporter(t)
			i.startPublished(t)
			testbed.Patch(t, i.ConfigMap, "data: {do: "+action+"}")
			i.Await(t, outcome, "")
			contributor := testbed.Create(t, "%s", guard.Contributor(i.namespace, "guest"))
			i.awaitObjects(t, bothRoutes, "lab-pods:1 lab-waypoint:4")
			remove(t, contributor)
			testbed.Within(t, 5*time.Second, "revoking", func() { i.awaitObjects(t, bothRoutes, guarded) })
			if text := fmt.Sprint(i.policies(t)); strings.Contains(text, "guest") {
				t.Errorf("the contributor is still in %s", text)
			}
		})
	}
}

func TestAPolicyThatIsWidenedSwitchedOffOrDeletedIsRepaired(t *testing.T) {
	i := newImporter(t)
	i.startPublished(t)
	policies := i.policies(t)
	testbed.Patch(t, &policies[1], `{metadata: {annotations: {istio.io/dry-run: "true"}}, spec: {rules: [{}]}}`)
	remove(t, &policies[0])
	i.awaitObjects(t, bothRoutes, guarded)
	testbed.Must(t, testbed.Equal("annotations", i.policies(t)[1].GetAnnotations(), map[string]string{"routing.kubeflow.org/child": i.Name + "/lab-waypoint"}))
}

func TestAWaypointInTheProfile(t *testing.T) {
	i := newImporter(t)
	i.settings.Waypoint = "./waypoint"
	i.start(t)
	i.Await(t, "Refused/NoDefaultDeny", i.namespace+"/waypoint")
	testbed.Create(t, "%s", guard.DefaultDeny(i.namespace))
	i.Await(t, "Pending/WaypointNotReady", i.namespace+"/waypoint, which does not exist")
	createWaypoint(t, i.namespace)
	i.awaitObjects(t, bothRoutes, guarded)
	if text := fmt.Sprint(i.policies(t)[0]); !strings.Contains(text, "cluster.local/ns/"+i.namespace+"/sa/waypoint") {
		t.Errorf("the pods do not admit the profile's waypoint: %s", text)
	}
}

func TestAPodMovesToAmbientAndBackWithoutLosingItsRoute(t *testing.T) {
	i := newImporter(t)
	i.replacePod(t, "istio-proxy")
	i.start(t)
	i.checkWrites(t, 0, "POST virtualservices", "POST httproutes")

	i.replacePod(t)
	testbed.Eventually(t, func() error { return testbed.Equal("labels", len(i.labelsOf(t, "lab")), 3) })
	i.checkWrites(t, 2, "POST authorizationpolicies", "POST authorizationpolicies", "PUT services/lab")

	i.replacePod(t, "istio-proxy")
	i.awaitObjects(t, bothRoutes, "")
	i.checkWrites(t, 5, "PUT services/lab", "DELETE authorizationpolicies/lab-pods", "DELETE authorizationpolicies/lab-waypoint")
}

func TestANamespaceThatMovesBackHasNoRouteUntilThePodHasItsSidecar(t *testing.T) {
	i := newImporter(t)
	i.startPublished(t)
	testbed.Patch(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: i.namespace}}, "metadata: {labels: {istio.io/dataplane-mode: null, istio-injection: enabled}}")
	i.awaitObjects(t, "", "lab-waypoint:0")
	i.start(t)
	i.Await(t, "Refused/OutsideMesh", "pod lab-0")
	i.replacePod(t, "istio-proxy")
	i.awaitObjects(t, bothRoutes, "")
}

func TestEachServiceOfARouteIsGuardedAndOneThatLeavesIsReleased(t *testing.T) {
	i := newImporter(t)
	testbed.Patch(t, i.ConfigMap, "data: {second: more}")
	i.start(t)
	i.Await(t, "Pending/NoService", `"more"`)
	i.awaitObjects(t, "", guarded)
	testbed.Must(t, testbed.Client.Create(t.Context(), guard.Service(i.namespace, "more")))
	i.awaitObjects(t, bothRoutes, guarded+" more-pods:1 more-waypoint:3")
	testbed.Patch(t, i.ConfigMap, "data: {second: null}")
	i.awaitObjects(t, bothRoutes, guarded)
	testbed.Must(t, testbed.Equal("labels", i.labelsOf(t, "more"), map[string]string{}))
}

func TestWithdrawingAdmitsNobodyForAsLongAsTheServiceUsesTheWaypoint(t *testing.T) {
	i := newImporter(t)
	i.startPublished(t)
	testbed.Patch(t, i.ConfigMap, "data: {do: withdraw}")
	i.checkWrites(t, 5, "DELETE virtualservices/lab", "DELETE httproutes/lab", "DELETE authorizationpolicies/lab-pods", "PATCH authorizationpolicies/lab-waypoint")
	i.awaitObjects(t, "", "lab-waypoint:0")
	testbed.Must(t, testbed.Client.Delete(t.Context(), i.service, client.GracePeriodSeconds(0)))
	i.awaitObjects(t, "", "")
}
