//go:build !unit

package publish_test

import (
	"context"
	"errors"
	"net/http"
	"strings"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	clientfake "sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

func onlyOwnersThatWereGivenAreRequeued(f *fixture) {
	ignored := testbed.Owner(f, f.client)
	// It has a route from a time when the controller's predicates admitted it.
	f.publishAll(f.publisher(true, false), ignored, "Ready/Published", f.route)
	publisher, err := publish.New(f.manager, &corev1.ConfigMap{}, routing.DefaultSettings())
	testbed.Must(f, err)
	queue := testbed.Watch(f, publisher)
	f.publishAll(publisher, f.owner, "Ready/Published", f.route)

	gateway := &istiov1.Gateway{ObjectMeta: metav1.ObjectMeta{Namespace: "kubeflow", Name: "kubeflow-gateway"}}
	testbed.Must(f, f.client.Delete(f.Context(), f.stored(ignored.Namespace)["VirtualService/lab"]))
	for _, change := range []client.Object{f.stored(f.owner.Namespace)["VirtualService/lab"], gateway} {
		testbed.Must(f, f.client.Patch(f.Context(), change, client.RawPatch("application/merge-patch+json", []byte(`{"metadata": {"labels": {"a": "b"}}}`))))
		next, _ := queue.Get()
		queue.Done(next)
		testbed.Must(f, testbed.Equal("requeued", next.NamespacedName, client.ObjectKeyFromObject(f.owner)))
	}
	testbed.Must(f, testbed.Equal("more requeued", queue.Len(), 0))
}

func lostRoleAffectsOnlyItsNamespace(f *fixture) {
	admin, other := f.manager.GetConfig(), testbed.Owner(f, f.client)
	everyone, err := client.New(admin, client.Options{})
	testbed.Must(f, err)
	grant := func(namespace, name string, rule rbacv1.PolicyRule) {
		metadata := metav1.ObjectMeta{Namespace: namespace, Name: name}
		testbed.Must(f, errors.Join(everyone.Create(f.Context(), &rbacv1.Role{ObjectMeta: metadata, Rules: []rbacv1.PolicyRule{rule}}),
			everyone.Create(f.Context(), &rbacv1.RoleBinding{
				ObjectMeta: metadata, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: f.owner.Namespace}},
			})))
	}
	routes := testbed.Rule("*", "networking.istio.io", "virtualservices")
	grant(f.owner.Namespace, "owners", testbed.Rule("*", "", "configmaps"))
	grant(other.Namespace, "owners", testbed.Rule("*", "", "configmaps"))
	grant(f.owner.Namespace, "routes", routes)
	grant(other.Namespace, "routes", routes)
	user := rest.CopyConfig(admin)
	user.Impersonate.UserName = f.owner.Namespace
	// The API server checks permissions only when a watch begins. Let it end each after 1 s, and not after 5 minutes.
	user.Wrap(func(next http.RoundTripper) http.RoundTripper { return shortWatches{next} })
	f.manager, _ = testbed.Manager(f, user, f.owner.Namespace, other.Namespace)
	publisher := f.publisher(true, false)

	f.publishAll(publisher, f.owner, "Ready/Published", f.route)
	f.publishAll(publisher, other, "Ready/Published", f.route)
	testbed.Must(f, everyone.Delete(f.Context(), &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: other.Namespace, Name: "routes"}}))
	testbed.Must(f, everyone.Delete(f.Context(), &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: other.Namespace, Name: "routes"}}))
	if outcome := f.publishAll(publisher, other, "Refused/KindForbidden", f.route); !strings.HasSuffix(outcome.Message, "in namespace "+other.Namespace) {
		f.Errorf("the message is %q", outcome.Message)
	}
	f.route.Rules[0].Port = 81
	before := f.versions(f.owner.Namespace)
	outcome, err := publisher.Publish(f.Context(), f.owner, f.route)
	if err != nil || outcome.State != publish.Ready || f.versions(f.owner.Namespace) == before {
		f.Errorf("the other namespace's route is not updated: %+v, %v", outcome, err)
	}
	grant(other.Namespace, "routes", routes)
	f.publishAll(publisher, other, "Ready/Published", f.route)
}

type shortWatches struct{ next http.RoundTripper }

func (s shortWatches) RoundTrip(request *http.Request) (*http.Response, error) {
	if query := request.URL.Query(); query.Has("timeoutSeconds") {
		query.Set("timeoutSeconds", "1")
		request = request.Clone(request.Context())
		request.URL.RawQuery = query.Encode()
	}
	return s.next.RoundTrip(request)
}

func centralRouteIsTakenOver(f *fixture) {
	central, stranger := f.otherNamespace(), testbed.Owner(f, f.client)
	store := func(name string, owner client.Object) *gatewayv1.HTTPRoute {
		stored, err := routing.BuildHTTPRoute(owner.GetNamespace(), f.route, centralIn(central))
		testbed.Must(f, err)
		stored.ObjectMeta = metav1.ObjectMeta{Namespace: central, Name: name}
		testbed.Must(f, f.client.Create(f.Context(), stored))
		return stored
	}
	start := func(name string) *publish.Publisher {
		return f.publisherWith(centralIn(central), publish.WithTakeover(publish.Takeover{
			Recognize: func(client.Object, routing.Route, bool) (string, bool) { return name, true },
		}))
	}
	theirs := store("nb-first", f.owner)
	publisher := start("nb-first")
	// It leads to another namespace, so an owner of the same name gets nothing of it.
	f.publishAll(publisher, stranger, "Ready/Published", f.route)
	testbed.Must(f, publisher.Withdraw(f.Context(), stranger))
	f.checkUnchanged(theirs)

	f.publishAll(publisher, f.owner, "Ready/Published", f.route)
	f.checkHolds(central, "HTTPRoute/nb-first")
	testbed.Must(f, testbed.Equal("UID", f.stored(central)["HTTPRoute/nb-first"].GetUID(), theirs.UID))
	testbed.Must(f, f.client.Delete(f.Context(), f.owner))
	testbed.Eventually(f, func() error { return f.holds(central) })

	store("nb-second", stranger)
	testbed.Must(f, start("nb-second").Withdraw(f.Context(), stranger))
	f.checkHolds(central)

	protected := store("nb-third", stranger)
	protected.Spec.Rules[1].Matches[0].Method = ptr.To(gatewayv1.HTTPMethodGet)
	testbed.Must(f, f.client.Update(f.Context(), protected))
	if outcome, _ := start("nb-third").Publish(f.Context(), stranger, f.route); outcome.Reason != "RouteProtected" {
		f.Errorf("got %+v", outcome)
	}
	f.checkHolds(central, "HTTPRoute/nb-third")
}

func centralRoutesCostOneReadEach(f *fixture) {
	central, process := f.otherNamespace(), &testbed.Process{}
	var owners []*corev1.ConfigMap
	for i := range 8 {
		owners = append(owners, testbed.Owner(f, f.client))
		earlier, err := routing.BuildHTTPRoute(owners[i].Namespace, f.route, centralIn(central))
		testbed.Must(f, err)
		testbed.Must(f, f.client.Create(f.Context(), earlier))
	}
	f.manager, _ = testbed.Manager(f, process.Config(f.manager.GetConfig()))
	publishAllTo := func(namespace string) {
		publisher := f.publisherWith(centralIn(namespace), publish.WithTakeover(publish.Takeover{
			Recognize: func(owner client.Object, _ routing.Route, _ bool) (string, bool) {
				return owner.GetNamespace() + ".lab", true
			},
		}))
		for _, owner := range owners {
			outcome, err := publisher.Publish(f.Context(), owner, f.route)
			testbed.Must(f, errors.Join(err, testbed.Equal("reason", outcome.Reason, "AwaitingGateway")))
		}
	}
	requests := func() int { return len(process.Requests("GET .*/namespaces/" + central + "/httproutes")) }
	publishAllTo(central)
	testbed.Must(f, testbed.Equal("routes", len(f.stored(central)), len(owners)))
	// Each is read by the list of the owner's routes, until it is adopted.
	takeover := requests()
	if takeover == 0 || takeover > 2*len(owners) {
		f.Errorf("%d reads to take %d routes over", takeover, len(owners))
	}
	publishAllTo("")
	testbed.Must(f, testbed.Equal("lists of the namespace that the routes leave", requests(), takeover))
}

func clientIsEnough(f *fixture) {
	gateway := &istiov1.Gateway{}
	testbed.Must(f, f.client.Get(f.Context(), client.ObjectKey{Namespace: "kubeflow", Name: "kubeflow-gateway"}, gateway))
	for _, f.client = range []client.Client{f.client, clientfake.NewClientBuilder().WithScheme(f.client.Scheme()).WithObjects(f.owner, gateway).Build()} {
		publisher, err := publish.NewWithClient(f.client, &corev1.ConfigMap{}, routing.DefaultSettings())
		testbed.Must(f, err)
		for _, f.route.Rules[0].Port = range []int32{80, 81} {
			outcome, err := publisher.Publish(f.Context(), f.owner, f.route)
			testbed.Must(f, errors.Join(err, testbed.Equal("state", outcome.State, publish.Ready),
				testbed.Equal("objects", outcome.Objects, []corev1.ObjectReference{{Kind: "VirtualService", Name: "lab"}})))
		}
		stored, _ := f.stored(f.owner.Namespace)["VirtualService/lab"].(*istiov1.VirtualService)
		testbed.Must(f, testbed.Equal("port", stored.Spec.Http[0].Route[0].Destination.Port.Number, 81))
		if outcome, _ := publisher.Publish(f.Context(), &corev1.ConfigMap{}, f.route); outcome.Reason != "InvalidCall" {
			f.Errorf("an owner without a UID gives %+v", outcome)
		}
		testbed.Must(f, publisher.Withdraw(f.Context(), f.owner))
		f.checkHolds(f.owner.Namespace)
	}
}

func httpRouteWithoutAGatewayReplacesNothing(f *fixture) {
	f.publishUntil(f.publisher(true, false), publish.Ready, "Published")
	direct, err := client.NewWithWatch(f.manager.GetConfig(), client.Options{Scheme: f.client.Scheme()})
	testbed.Must(f, err)
	webhook := interceptor.Funcs{Create: func(ctx context.Context, c client.WithWatch, object client.Object, options ...client.CreateOption) error {
		if route, ok := object.(*gatewayv1.HTTPRoute); ok {
			route.Spec.ParentRefs = nil
		}
		return c.Create(ctx, object, options...)
	}}
	publisher, err := publish.NewWithClient(interceptor.NewClient(direct, webhook), &corev1.ConfigMap{}, centralIn(""))
	testbed.Must(f, err)
	outcome, err := publisher.Publish(f.Context(), f.owner, f.route)
	testbed.Must(f, errors.Join(err, testbed.Equal("state", outcome.State, publish.Refused), testbed.Equal("reason", outcome.Reason, "GatewayNotFound")))
	f.checkCounts(1, 1)
}
