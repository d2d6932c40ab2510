//go:build !unit

package owned_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

func (f *fixture) awaitCachedOwner(secret *corev1.Secret, want string) {
	f.Helper()
	testbed.Eventually(f, func() error {
		return testbed.Equal("cached owner", f.set.CachedOwner(f.Context(), client.ObjectKeyFromObject(secret)), want)
	})
}

func labelLostBeforeFirstReconcile(f *fixture) {
	adopted := testbed.OwnedBy(f.owner, "lab-x7k2p")
	adopted.Labels = map[string]string{owned.OwnerKindLabel: "configmap"}
	secret, other := f.create(adopted), testbed.Owner(f, f.client)
	f.options.Recognize = generatedNames
	f.start()
	_, err := f.set.List(f.Context(), other) // which searches for every owner
	testbed.Must(f, err)

	secret.Labels = nil
	testbed.Must(f, f.client.Update(f.Context(), secret))
	f.awaitCachedOwner(secret, "")
	testbed.Must(f, testbed.Equal("name", f.apply(child("a")).Name, "lab-x7k2p"))
	f.check(1, 1)
}

// editUnseen edits a child while the cache keeps the version before.
func (f *fixture) editUnseen(edit func(*corev1.Secret)) {
	f.start()
	secret := f.apply(child("a"))
	f.awaitCachedOwner(secret, "lab")
	f.stallCache()
	edit(secret)
	testbed.Must(f, f.client.Update(f.Context(), secret))
}

func (f *fixture) pruneAfterConflict() {
	f.Helper()
	if err := f.set.Prune(f.Context(), f.owner); !apierrors.IsConflict(err) {
		f.Errorf("got %v, not a conflict", err)
	}
	testbed.Must(f, f.set.Prune(f.Context(), f.owner))
}

func childThatChangedHandsStays(f *fixture) {
	f.editUnseen(func(secret *corev1.Secret) {
		secret.OwnerReferences[0].Name, secret.OwnerReferences[0].UID = "other", "of-another-owner"
	})
	f.pruneAfterConflict()
	f.check(2, 1)
}

func orphanedChildStays(f *fixture) {
	f.editUnseen(func(secret *corev1.Secret) { secret.OwnerReferences = nil })
	testbed.Must(f, f.client.Delete(f.Context(), f.owner))
	f.pruneAfterConflict()
	f.check(2, 1)
}

func editedChildStillGoes(f *fixture) {
	f.editUnseen(func(secret *corev1.Secret) { secret.Labels["theirs"] = "1" })
	testbed.Must(f, f.set.Prune(f.Context(), f.owner))
	f.check(3, 0)
}

func markRewrittenByWebhook(f *fixture) {
	rewrite := func(ctx context.Context, c client.WithWatch, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
		object.GetAnnotations()["routing.kubeflow.org/child"] = "other/lab"
		return c.Patch(ctx, object, patch)
	}
	owners, err := watch.WithoutManager(fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{Patch: rewrite}).Build(), f.owner)
	testbed.Must(f, err)
	set, err := childset.New(owners, &corev1.Secret{}, childset.Options{})
	testbed.Must(f, err)
	for _, value := range []string{"a", "b"} {
		applied, err := set.Of(f.owner, nil).Apply(f.Context(), childset.Child[*corev1.Secret]{Desired: child(value).Desired, Copy: child(value).Copy})
		if applied.Object == nil && err == nil {
			f.Errorf("applying %q gave neither a child nor an error", value)
		}
	}
}

func secondControllerIsRefused(f *fixture) {
	f.start()
	if f.set.Start(f.Context(), nil) == nil {
		f.Error("it started twice")
	}
}

func readIntoAnotherType(f *fixture) {
	secret := f.create(metav1.ObjectMeta{Name: "lab"})
	secrets, err := kinds.NewWatch(f.newManager(), &corev1.ConfigMap{}, &corev1.Secret{}, kinds.Options{})
	testbed.Must(f, err)
	testbed.Watch(f, secrets)
	cached, err := secrets.Reader()
	testbed.Must(f, err)
	if cached.Get(f.Context(), client.ObjectKeyFromObject(secret), &unstructured.Unstructured{}) == nil {
		f.Error("a typed cache filled an unstructured object")
	}
}

// startStandby returns a set with children in a central namespace, whose manager is elected once the lease is deleted.
func (f *fixture) startStandby(central string) (*childset.Set[*corev1.Secret], client.Object) {
	lease := testbed.Create(f, `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: %s, name: leader},
		spec: {holderIdentity: other, leaseDurationSeconds: 3600}}`, central)
	server := rest.CopyConfig(testbed.Environment.Config)
	server.Wrap(func(next http.RoundTripper) http.RoundTripper { return transport{f, next} })
	mgr, err := ctrl.NewManager(server, ctrl.Options{
		Metrics:        metricsserver.Options{BindAddress: "0"},
		LeaderElection: true, LeaderElectionNamespace: central, LeaderElectionID: lease.GetName(), RetryPeriod: ptr.To(200 * time.Millisecond),
	})
	testbed.Must(f, err)
	owners, err := watch.NewOwners(mgr, &corev1.ConfigMap{})
	testbed.Must(f, err)
	set, err := childset.New(owners, &corev1.Secret{}, childset.Options{Remote: true, Namespaces: []string{central}})
	testbed.Must(f, err)
	(&testbed.Process{}).Run(f, mgr)
	testbed.Watch(f, owners)
	return set, lease
}

func standbyForgetsCollectedOrphans(f *fixture) {
	central := testbed.Namespace(f, nil)
	set, lease := f.startStandby(central)
	var orphans []*corev1.Secret
	for i := range 20 {
		name := fmt.Sprint("gone-", i)
		orphans = append(orphans, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
			Namespace: central, Name: name,
			Labels:      map[string]string{owned.OwnerKindLabel: "configmap", "routing.kubeflow.org/owner-namespace": f.owner.Namespace},
			Annotations: map[string]string{"routing.kubeflow.org/child": name + "/" + central + "/" + name},
		}})
		testbed.Must(f, f.client.Create(f.Context(), orphans[i]))
	}
	// The leader collects all but the first.
	for _, orphan := range orphans[1:] {
		testbed.Must(f, f.client.Delete(f.Context(), orphan))
	}
	isCached := func(secret *corev1.Secret) bool { return set.CachedOwner(client.ObjectKeyFromObject(secret)) != "" }
	testbed.Until(f, "only the first is cached", func() bool { return isCached(orphans[0]) && !isCached(orphans[19]) })
	time.Sleep(3 * time.Second) // a standby looks at each orphan once a second
	testbed.Must(f, errors.Join(testbed.Equal("a standby's writes", f.writes.Load(), 0), f.client.Delete(f.Context(), lease)))

	testbed.Until(f, "the new leader collects the first", func() bool { return !isCached(orphans[0]) })
	time.Sleep(time.Second)
	testbed.Must(f, testbed.Equal("reads", f.reads.Load(), 1))
}
