//go:build !unit

package kinds_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testowner"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

const followLimit = 10 * time.Second

func TestMain(m *testing.M) { testbed.Main(m, false) }

// widgets is a kind in a group of the test's own, and an owner whose outcome says what its watch knows.
type widgets struct {
	testbed.Process
	owner *testowner.Owner
	kind  schema.GroupVersionKind
	crd   *apiextensionsv1.CustomResourceDefinition
}

func newWidgets(t *testing.T) *widgets {
	t.Parallel()
	namespace := testbed.Namespace(t, nil)
	kind := schema.GroupVersionKind{Group: namespace + ".example.test", Version: "v1", Kind: "Widget"}
	return &widgets{owner: testowner.New(t, namespace), kind: kind, crd: testbed.CRD(kind.Group, kind.Kind, apiextensionsv1.NamespaceScoped, "v1")}
}

func (w *widgets) watch(t *testing.T, user *rest.Config, options kinds.Options) *kinds.Watch {
	mgr := w.NewManager(t, user, w.owner.Name)
	watch, err := kinds.NewWatch(mgr, &corev1.ConfigMap{}, untyped.Empty(w.kind), options)
	testbed.Must(t, err)
	testbed.Must(t, ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WatchesRawSource(watch).Complete(w.reconciler(mgr, watch)))
	w.Run(t, mgr)
	return watch
}

func (w *widgets) reconciler(mgr ctrl.Manager, watch *kinds.Watch) reconcile.Reconciler {
	return w.owner.Reconciler(mgr, func(ctx context.Context, _ *corev1.ConfigMap) (publish.Outcome, error) {
		cached, err := watch.Reader()
		var unavailable *kinds.UnavailableError
		switch ok := errors.As(err, &unavailable); {
		case ok && !fault.NotServed(err):
			return publish.Outcome{State: "forbidden", Message: err.Error()}, nil
		case ok:
			return publish.Outcome{State: "missing", Message: err.Error()}, nil
		case errors.Is(err, kinds.ErrUnknown):
			return publish.Outcome{State: "unknown", Message: err.Error()}, nil
		}
		list := untyped.EmptyList(w.kind)
		err = cached.List(ctx, list)
		outcome := publish.Outcome{State: "served"}
		for _, widget := range list.Items {
			outcome.Reason += widget.GetName()
		}
		return outcome, err
	})
}

func (w *widgets) create(t *testing.T, name string) client.Object {
	return testbed.Create(t, "{apiVersion: %s, kind: Widget, metadata: {namespace: %s, name: %s}}", w.kind.GroupVersion(), w.owner.Namespace, name)
}

func (w *widgets) awaitChecks(t *testing.T, more int) {
	discovery := "GET /apis/" + w.kind.Group + `/v1(\?|$)`
	want := len(w.Requests(discovery)) + more
	testbed.Eventually(t, func() error { return testbed.Equal("checked again", len(w.Requests(discovery)) >= want, true) })
}

func inItsNamespace(object client.Object) (string, bool) { return object.GetNamespace(), true }

func TestAKindThatComesGoesAndComesAgainIsFollowedWithoutRightsOnCRDs(t *testing.T) {
	w := newWidgets(t)
	user, _ := testbed.User(t, testbed.Rule("list watch", "", "configmaps"), testbed.Rule("list watch", w.kind.Group, "widgets"))
	w.watch(t, user, kinds.Options{Affects: inItsNamespace})
	w.owner.Await(t, "missing/", "does not serve Widget")

	for _, name := range []string{"first", "second"} {
		testbed.Install(t, w.crd)
		testbed.Within(t, followLimit, "following its arrival", func() { w.owner.Await(t, "served/", "") })
		w.create(t, name)
		w.owner.Await(t, "served/"+name, "")
		testbed.Uninstall(t, w.crd)
		testbed.Within(t, followLimit, "following its removal", func() { w.owner.Await(t, "missing/", "") })
	}
	testbed.Must(t, errors.Join(
		testbed.Equal("lines about its absence", len(w.Log("Kind is unavailable")), 3),
		testbed.Equal("lines about its arrival", len(w.Log("Kind is available")), 2),
		testbed.Equal("errors", w.Log(`"error"=`), []string{}),
	))
}

func TestAKindWhoseCRDIsBeingDeletedIsMissingOnceACreateShowsIt(t *testing.T) {
	w := newWidgets(t)
	testbed.Install(t, w.crd)
	held := w.create(t, "held")
	testbed.Patch(t, held, "metadata: {finalizers: [example.test/hold]}")
	watch := w.watch(t, nil, kinds.Options{})
	w.owner.Await(t, "served/held", "")
	showsAbsence := func(namespace string) bool {
		widget := testbed.Parse(t, "{apiVersion: %s, kind: Widget, metadata: {namespace: %s, name: new}}", w.kind.GroupVersion(), namespace)
		return fault.NotServed(watch.CreateFailed(testbed.Client.Create(t.Context(), widget, client.DryRunAll)))
	}
	testbed.Must(t, testbed.Equal("a missing namespace shows absence", showsAbsence("nowhere"), false))

	testbed.Must(t, testbed.Client.Delete(t.Context(), w.crd.DeepCopy()))
	testbed.Until(t, "a create shows that it is going", func() bool { return showsAbsence(w.owner.Namespace) })
	w.owner.Await(t, "missing/", "")
	w.awaitChecks(t, 2)
	testbed.Must(t, testbed.Equal("lines", len(w.Log("Kind is")), 1))

	testbed.Patch(t, held, "metadata: {finalizers: null}")
	testbed.Uninstall(t, w.crd)
	testbed.Until(t, "a create shows that it is gone", func() bool { return showsAbsence(w.owner.Namespace) })
}

func TestAKindThatStaysMissingIsLoggedOnceAndNeverListed(t *testing.T) {
	w := newWidgets(t)
	testbed.Install(t, testbed.CRD(w.kind.Group, "Gadget", apiextensionsv1.NamespaceScoped, "v1"))
	w.watch(t, nil, kinds.Options{})
	w.owner.Await(t, "missing/", "")
	w.awaitChecks(t, 2)
	testbed.Must(t, testbed.Equal("lines", len(w.Log("Kind is")), 1))
	testbed.Must(t, testbed.Equal("requests", w.Requests("widgets"), []string{}))
}

func TestAVersionThatIsNoLongerServedIsMissing(t *testing.T) {
	w := newWidgets(t)
	w.crd = testbed.CRD(w.kind.Group, w.kind.Kind, apiextensionsv1.NamespaceScoped, "v2", "v1")
	testbed.Install(t, w.crd)
	w.watch(t, nil, kinds.Options{})
	w.owner.Await(t, "served/", "")
	w.crd.Spec.Versions[1].Served = false
	testbed.Install(t, w.crd)
	testbed.Within(t, followLimit, "following the version", func() { w.owner.Await(t, "missing/", "") })
}

func TestAKindThatMayBeListedButNotWatchedIsForbiddenUntilThatIsGranted(t *testing.T) {
	w := newWidgets(t)
	testbed.Install(t, w.crd)
	user, role := testbed.User(t, testbed.Rule("list watch", "", "configmaps"), testbed.Rule("list", w.kind.Group, "widgets"))
	w.watch(t, user, kinds.Options{})
	w.owner.Await(t, "forbidden/", "may not list and watch Widget")

	role.Rules[1].Verbs = []string{"list", "watch"}
	testbed.Must(t, testbed.Client.Update(t.Context(), role))
	testbed.Within(t, followLimit, "following the grant", func() { w.owner.Await(t, "served/", "") })
	testbed.Must(t, testbed.Equal("lines", len(w.Log("Kind is unavailable")), 1))
}

func TestFailedDiscoveryIsNotAbsence(t *testing.T) {
	for _, status := range []int{http.StatusServiceUnavailable, http.StatusForbidden} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			w := newWidgets(t)
			testbed.Install(t, w.crd)
			w.Fail("GET /apis/"+w.kind.Group+"/v1$", status)
			// Even a kind that is only cleaned up must not stay unknown for long.
			w.watch(t, nil, kinds.Options{Unwanted: true})
			w.owner.Await(t, "unknown/", "")
			w.Fail("", 0)
			testbed.Within(t, followLimit, "recovering", func() { w.owner.Await(t, "served/", "") })
		})
	}
}

func TestARefusalCountsOnlyOnceTheServerIsReady(t *testing.T) {
	w := newWidgets(t)
	w.Fail("GET /readyz", http.StatusInternalServerError)
	w.watch(t, nil, kinds.Options{})
	w.owner.Await(t, "unknown/", "not ready")
	testbed.Install(t, w.crd)
	w.owner.Await(t, "served/", "")

	asked := len(w.Requests("/readyz"))
	testbed.Uninstall(t, w.crd)
	testbed.Eventually(t, func() error { return testbed.Equal("refused twice", len(w.Requests("/readyz")) >= asked+2, true) })
	testbed.Must(t, testbed.Equal("lines about its absence", len(w.Log("Kind is unavailable")), 1))

	// Some clusters hide the endpoint.
	w.Fail("GET /readyz", http.StatusForbidden)
	w.owner.Await(t, "missing/", "")
}

func TestAnUnwantedKindIsNotLogged(t *testing.T) {
	w := newWidgets(t)
	w.watch(t, nil, kinds.Options{Unwanted: true})
	w.owner.Await(t, "missing/", "")
	testbed.Must(t, testbed.Equal("lines", w.Log(`Kind is|"error"=`), []string{}))
}

func TestOwnersHearOfDeletions(t *testing.T) {
	w := newWidgets(t)
	testbed.Install(t, w.crd)
	widget := w.create(t, "old")
	w.watch(t, nil, kinds.Options{Affects: inItsNamespace})
	w.owner.Await(t, "served/old", "")
	testbed.Must(t, testbed.Client.Delete(t.Context(), widget))
	w.owner.Await(t, "served/", "")
}

// A source that is added to a running controller is not waited for.
func TestAnOwnerThatAskedBeforeTheFirstCheckIsRequeued(t *testing.T) {
	w := newWidgets(t)
	mgr := w.NewManager(t, nil, w.owner.Name)
	watch, err := kinds.NewWatch(mgr, &corev1.ConfigMap{}, untyped.Empty(w.kind), kinds.Options{})
	testbed.Must(t, err)
	running, err := ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Build(w.reconciler(mgr, watch))
	testbed.Must(t, err)
	w.Run(t, mgr)
	w.owner.Await(t, "unknown/", "not been looked for")
	testbed.Must(t, running.Watch(watch))
	w.owner.Await(t, "missing/", "")
}

// A controller queues its owners at a low priority when it starts, which a requeue would raise.
func TestAKindThatIsMissingFromTheStartRequeuesNoOne(t *testing.T) {
	w := newWidgets(t)
	mgr := w.NewManager(t, nil, w.owner.Name)
	watch, err := kinds.NewWatch(mgr, &corev1.ConfigMap{}, untyped.Empty(w.kind), kinds.Options{})
	testbed.Must(t, err)
	w.Run(t, mgr)
	queue := testbed.Watch(t, watch)
	w.awaitChecks(t, 1)
	testbed.Must(t, testbed.Equal("owners requeued", queue.Len(), 0))
}
