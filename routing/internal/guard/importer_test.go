//go:build !unit

package guard_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testowner"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

const (
	// No gateway runs, so that is as far as an HTTPRoute gets.
	published  = "Pending/AwaitingGateway"
	bothRoutes = "HTTPRoute VirtualService"
	guarded    = "lab-pods:1 lab-waypoint:3"
)

func TestMain(m *testing.M) { testbed.Main(m, true) }

// importer is a profile in ambient mode with one workload, and an outside controller that publishes
// it. The owner's data says what else the controller should do.
type importer struct {
	*testbed.Process
	*testowner.Owner
	namespace, home    string
	settings           routing.Settings
	options            []publish.Option
	user               *rest.Config
	service            *corev1.Service
	pod                *corev1.Pod
	grant, defaultDeny *unstructured.Unstructured
}

func newImporter(t *testing.T) *importer {
	t.Parallel()
	i := &importer{namespace: testbed.Namespace(t, map[string]string{"istio.io/dataplane-mode": "ambient"}), home: testbed.Namespace(t, nil)}
	i.settings = routing.DefaultSettings()
	i.settings.UseGatewayAPI, i.settings.Waypoint, i.settings.RootNamespace = true, i.home+"/waypoint", testbed.Namespace(t, nil)
	i.Owner, i.service, i.pod = testowner.New(t, i.namespace), guard.Service(i.namespace, "lab"), guard.Pod(i.namespace, "lab")
	i.grant, i.defaultDeny = testbed.Create(t, guard.OwnerPolicy, i.namespace), testbed.Create(t, "%s", guard.DefaultDeny(i.home))
	testbed.Must(t, errors.Join(testbed.Client.Create(t.Context(), i.service), testbed.Client.Create(t.Context(), i.pod)))
	createWaypoint(t, i.home)
	return i
}

func createWaypoint(t *testing.T, namespace string) {
	testbed.Must(t, routingtest.CreateGateways(t.Context(), testbed.Environment.Config, routing.Settings{Waypoint: namespace + "/waypoint"}))
}

func (i *importer) start(t *testing.T) {
	if i.Process != nil {
		i.Stop()
	}
	i.Process = &testbed.Process{}
	mgr := i.NewManager(t, i.user, i.Name)
	publisher, err := publish.New(mgr, &corev1.ConfigMap{}, i.settings, i.options...)
	testbed.Must(t, err)
	toOwner := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, changed client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: changed.GetNamespace(), Name: changed.GetNamespace()}}}
	})
	testbed.Must(t, ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WatchesRawSource(publisher).
		Watches(&corev1.Service{}, toOwner).Watches(&corev1.Pod{}, toOwner).
		Complete(i.Reconciler(mgr, func(ctx context.Context, owner *corev1.ConfigMap) (publish.Outcome, error) {
			return step(ctx, publisher, mgr.GetClient(), owner)
		})))
	i.Run(t, mgr)
}

func step(ctx context.Context, publisher *publish.Publisher, c client.Client, owner *corev1.ConfigMap) (publish.Outcome, error) {
	route := routing.Route{Name: "lab", Rules: []routing.Rule{{Prefix: "/lab/", Service: "lab", Port: 80}}}
	if canary := owner.Data["canary"]; canary != "" {
		route.Rules[0] = routing.Rule{Prefix: "/lab/", Backends: []routing.Backend{{Name: "lab", Port: 80, Weight: 9}, {Name: canary, Port: 80, Weight: 1}}}
	}
	if second := owner.Data["second"]; second != "" {
		route.Rules = append(route.Rules, routing.Rule{Prefix: "/second/", Service: second, Port: 80})
	}
	switch owner.Data["do"] {
	case "elsewhere":
		route.Rules[0] = routing.Rule{Prefix: "/lab/", Backends: []routing.Backend{{Name: "lab", Port: 80, Weight: 1}, {Name: "lab", Namespace: "other", Port: 80, Weight: 1}}}
	case "withdraw":
		return publish.Outcome{State: "Withdrawn"}, publisher.Withdraw(ctx, owner)
	case "keep":
		return publisher.Keep(ctx, owner, []string{"lab"})
	case "invalid":
		return publisher.Publish(ctx, owner, routing.Route{Name: "lab"})
	case "ignore-labels":
		return publisher.Publish(ctx, owner, route)
	}
	outcome, err := publisher.Publish(ctx, owner, route)
	for name := range outcome.ServiceLabels {
		service := &corev1.Service{}
		if testbed.Client.Get(ctx, client.ObjectKey{Namespace: owner.Namespace, Name: name}, service) == nil && outcome.ServiceLabels.CopyTo(service) {
			err = errors.Join(err, c.Update(ctx, service))
		}
	}
	return outcome, err
}

func (i *importer) startPublished(t *testing.T) {
	i.start(t)
	i.Await(t, published, "")
	i.awaitObjects(t, bothRoutes, guarded)
}

func (i *importer) policies(t *testing.T) []unstructured.Unstructured {
	return testbed.List(t, "security.istio.io/v1", "AuthorizationPolicy", i.namespace, client.HasLabels{owned.OwnerKindLabel})
}

// awaitObjects takes each of our policies as its name and its number of rules.
func (i *importer) awaitObjects(t *testing.T, routes, policies string) {
	t.Helper()
	testbed.Eventually(t, func() error {
		var found []string
		for _, p := range i.policies(t) {
			found = append(found, fmt.Sprint(p.GetName(), ":", len(untyped.Field[[]any](p.Object, "spec", "rules"))))
		}
		return errors.Join(testbed.Equal("routes", testbed.Routes(t, i.namespace), routes), testbed.Equal("policies", strings.Join(found, " "), policies))
	})
}

func (i *importer) labelsOf(t *testing.T, name string) map[string]string {
	service := &corev1.Service{}
	testbed.Must(t, testbed.Client.Get(t.Context(), client.ObjectKey{Namespace: i.namespace, Name: name}, service))
	return service.Labels
}

func (i *importer) checkWrites(t *testing.T, since int, want ...string) {
	t.Helper()
	i.Reconcile(t)
	testbed.Must(t, testbed.Equal("writes", strings.Join(i.Writes()[since:], ", "), strings.Join(want, ", ")))
}

func (i *importer) replacePod(t *testing.T, containers ...string) {
	old := i.pod
	i.pod = guard.Pod(i.namespace, "lab", containers...)
	i.pod.Name = old.Name + "0"
	testbed.Must(t, testbed.Client.Create(t.Context(), i.pod))
	remove(t, old)
}

func remove(t *testing.T, object client.Object) {
	t.Helper()
	testbed.Must(t, testbed.Client.Delete(t.Context(), object))
}
