//go:build !unit

package owned_test

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

func TestMain(m *testing.M) { testbed.Main(m, false) }

func TestSet(t *testing.T) {
	for name, test := range map[string]func(*fixture){
		"a stalled cache causes no second write":                stalledCache,
		"a write that succeeds but reports failure":             lostAnswer,
		"a child that is deleted before the write is answered":  deletedBeforeAnswer,
		"a conflict is settled within the call":                 conflict,
		"a change that the server undoes is not sent again":     undoneChange,
		"a randomly named child survives losing its label":      randomNameWithoutLabel,
		"a standby that lags shows no outdated object":          laggingStandbyListsNothingOutdated,
		"an edit requeues the owner":                            editRequeues,
		"a child that keeps being deleted is made again slowly": keepsBeingDeleted,
		"a copy in another namespace changes nothing":           copyElsewhere,
		"sets with different roles leave each other alone":      roles,
		"a released child is kept without a write":              releasedChild,
		"a restored child is adopted, or pruned":                restoredChild,
		"a generated name is found although the cache lags":     restoredWhileCacheLags,
		"a change that must stick is sent again":                insisted,
		"a write is not read back":                              writeIsNotReadBack,
		"its own create requeues nobody":                        ownCreateRequeuesNobody,
		"a standby finds what was made while it waited":         standbyFindsLaterChildren,
		"a standby that lags finds an adopted child":            laggingStandbyFindsAdoptedChild,
		"a standby gives a deleted owner no child":              standbyKnowsOfCollectedChild,
		"a crowded namespace delays no other":                   crowdDelaysOnlyItsNamespace,
		"new owners share one search":                           newOwnersShareASearch,
		"large objects of others are neither read nor kept":     largeStrangersCostNothing,
		"a child that is too large to cache is still repaired":  largeChildIsRepaired,
		"every name is taken":                                   everyNameTaken,
		"a predecessor's child is waited for":                   predecessorsChild,
		"a namesake of another API group is not waited for":     namesakesChild,
		"a deleted owner adopts nothing":                        deletedOwner,
		"nor does it get a collected child back":                collectedChild,
		"a label is lost before the first reconcile":            labelLostBeforeFirstReconcile,
		"a child that has just changed hands is not deleted":    childThatChangedHandsStays,
		"a child that has just been orphaned is not deleted":    orphanedChildStays,
		"a child that has just been edited is still deleted":    editedChildStillGoes,
		"a webhook that rewrites the mark causes an error":      markRewrittenByWebhook,
		"a second controller is refused":                        secondControllerIsRefused,
		"a read into another type is an error":                  readIntoAnotherType,
		"a standby forgets orphans that the leader collected":   standbyForgetsCollectedOrphans,
	} {
		t.Run(name, func(t *testing.T) {
			test(newFixture(t))
		})
	}
}

// fixture has a set of Secrets, whose requests pass through it.
type fixture struct {
	*testing.T
	client  client.Client
	owner   *corev1.ConfigMap
	set     *owned.Set[*corev1.Secret]
	options owned.Options
	queue   workqueue.TypedInterface[reconcile.Request]

	reads, lists, writes    atomic.Int64
	loseAnswer, listedWhole atomic.Bool
	stall                   sync.RWMutex
	// beforeAnswer runs once, when the API server has stored the next write.
	beforeAnswer atomic.Pointer[func()]
}

func newFixture(t *testing.T) *fixture {
	return &fixture{T: t, client: testbed.Client, owner: testbed.Owner(t, testbed.Client)}
}

func (f *fixture) newManager() manager.Manager {
	watched := rest.CopyConfig(testbed.Environment.Config)
	watched.Wrap(func(next http.RoundTripper) http.RoundTripper { return transport{f, next} })
	mgr, _ := testbed.Manager(f, watched)
	return mgr
}

func (f *fixture) start() {
	var err error
	f.set, err = owned.NewSet(f.newManager(), &corev1.ConfigMap{}, &corev1.Secret{}, f.options)
	testbed.Must(f, err)
	f.queue = testbed.Watch(f, f.set)
}

type transport struct {
	fixture *fixture
	next    http.RoundTripper
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	switch {
	case err != nil:
	case request.URL.Query().Has("watch"):
		response.Body = stalling{response.Body, &t.fixture.stall}
	case request.Method == http.MethodGet:
		if strings.Contains(request.URL.Path, "/secrets/") {
			t.fixture.reads.Add(1)
		} else if strings.HasSuffix(request.URL.Path, "/secrets") {
			t.fixture.lists.Add(1)
			t.fixture.listedWhole.Store(t.fixture.listedWhole.Load() || !strings.Contains(request.Header.Get("Accept"), "PartialObjectMetadata"))
		}
	default:
		if run := t.fixture.beforeAnswer.Swap(nil); run != nil {
			(*run)()
		}
		if t.fixture.writes.Add(1); t.fixture.loseAnswer.Swap(false) {
			return nil, errors.Join(errors.New("the answer was lost"), response.Body.Close())
		}
	}
	return response, err
}

type stalling struct {
	io.ReadCloser
	stall *sync.RWMutex
}

func (s stalling) Read(into []byte) (int, error) {
	count, err := s.ReadCloser.Read(into)
	s.stall.RLock()
	defer s.stall.RUnlock()
	return count, err
}

func (f *fixture) stallCache() {
	f.stall.Lock()
	f.Cleanup(f.stall.Unlock)
}

func child(value string) owned.Child[*corev1.Secret] {
	return owned.Child[*corev1.Secret]{
		Desired: &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "lab"}, Data: map[string][]byte{"key": []byte(value)}},
		Copy: func(desired, target *corev1.Secret) bool {
			changed := !maps.EqualFunc(desired.Data, target.Data, slices.Equal)
			target.Data = maps.Clone(desired.Data)
			return changed
		},
	}
}

func (f *fixture) apply(child owned.Child[*corev1.Secret]) *corev1.Secret {
	f.Helper()
	applied, err := f.set.Apply(f.Context(), f.owner, child)
	testbed.Must(f, err)
	return applied.Object.DeepCopy()
}

func (f *fixture) create(metadata metav1.ObjectMeta) *corev1.Secret {
	f.Helper()
	secret := &corev1.Secret{ObjectMeta: metadata}
	secret.Namespace = f.owner.Namespace
	testbed.Must(f, f.client.Create(f.Context(), secret))
	return secret
}

func (f *fixture) check(writes int64, secrets int) {
	f.Helper()
	var list corev1.SecretList
	testbed.Must(f, f.client.List(f.Context(), &list, client.InNamespace(f.owner.Namespace)))
	if f.writes.Load() != writes || len(list.Items) != secrets {
		f.Errorf("%d writes and %d Secrets, want %d and %d", f.writes.Load(), len(list.Items), writes, secrets)
	}
}

func stalledCache(f *fixture) {
	f.start()
	f.stallCache()
	for _, value := range []string{"a", "a", "b", "b"} {
		f.apply(child(value))
	}
	f.check(2, 1)
	for range 2 {
		testbed.Must(f, f.set.Prune(f.Context(), f.owner))
	}
	f.check(3, 0)
}

func lostAnswer(f *fixture) {
	foreign := f.create(metav1.ObjectMeta{Name: "lab"})
	f.start()
	hashed := f.apply(child("a")).Name
	testbed.Must(f, f.set.Prune(f.Context(), f.owner))
	testbed.Must(f, f.client.Delete(f.Context(), foreign))
	f.stallCache()

	underHashedName := child("a")
	underHashedName.Desired.Name = hashed
	f.loseAnswer.Store(true)
	if _, err := f.set.Apply(f.Context(), f.owner, underHashedName); err == nil {
		f.Fatal("the lost answer gave no error")
	}
	if got := f.apply(child("a")).Name; got != hashed {
		f.Errorf("a second child %s was made beside %s", got, hashed)
	}
	f.check(4, 1)
}

func deletedBeforeAnswer(f *fixture) {
	f.start()
	deleteIt := func() {
		testbed.Must(f, f.client.Delete(f.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: "lab"}}))
		testbed.Until(f, "the owner is requeued", func() bool { return f.queue.Len() > 0 })
	}
	f.beforeAnswer.Store(&deleteIt)
	f.apply(child("a"))
	// No other event follows, so this reconcile has to make it again.
	f.apply(child("a"))
	f.check(2, 1)
}

func conflict(f *fixture) {
	f.start()
	secret := f.apply(child("a"))
	testbed.Until(f, "it is cached", func() bool { return f.set.CachedOwner(f.Context(), client.ObjectKeyFromObject(secret)) == "lab" })
	f.stallCache()
	secret.Labels["theirs"] = "1"
	testbed.Must(f, f.client.Update(f.Context(), secret))
	if got := f.apply(child("b")); string(got.Data["key"]) != "b" || got.Labels["theirs"] != "1" {
		f.Errorf("got %v", got)
	}
	f.check(3, 1)
}

// untyped wants no type. The server puts the default back, as a mutating webhook would put back its value.
func untyped(value string) owned.Child[*corev1.Secret] {
	stubborn := child(value)
	stubborn.Copy = func(desired, target *corev1.Secret) bool {
		typed := target.Type != ""
		target.Type = ""
		return child(value).Copy(desired, target) || typed
	}
	return stubborn
}

func undoneChange(f *fixture) {
	f.start()
	for range 10 {
		f.apply(untyped("a"))
	}
	f.check(2, 1)
	if got := f.apply(untyped("b")); string(got.Data["key"]) != "b" {
		f.Error("a real change is held back too")
	}
}

func randomNameWithoutLabel(f *fixture) {
	f.create(testbed.OwnedBy(f.owner, "lab-x7k2p"))
	f.options.Recognize = generatedNames
	f.start()
	secret := f.apply(child("a"))
	f.check(1, 1)
	key := client.ObjectKeyFromObject(secret)
	testbed.Until(f, "it is cached", func() bool { return f.set.CachedOwner(f.Context(), key) == "lab" })
	secret.Labels = nil
	testbed.Must(f, f.client.Update(f.Context(), secret))
	testbed.Until(f, "it has left the cache", func() bool { return f.set.CachedOwner(f.Context(), key) == "" })
	if got := f.apply(child("a")); got.Name != "lab-x7k2p" || got.Labels[owned.OwnerKindLabel] != "configmap" {
		f.Errorf("got %v", got)
	}
	f.check(2, 1)
}

func generatedNames(owner, found client.Object, _ bool) (string, bool) {
	return found.GetName(), strings.HasPrefix(found.GetName(), owner.GetName()+"-x")
}

func everyNameTaken(f *fixture) {
	f.create(metav1.ObjectMeta{Name: "lab"})
	f.start()
	hashed := f.apply(child("a")).Name
	testbed.Must(f, f.set.Prune(f.Context(), f.owner))
	f.create(metav1.ObjectMeta{Name: hashed})
	if applied, err := f.set.Apply(f.Context(), f.owner, child("a")); !errors.Is(err, owned.ErrNameTaken) || applied.Object != nil || !strings.Contains(err.Error(), hashed) {
		f.Errorf("got %+v, %v", applied, err)
	}
}

func predecessorsChild(f *fixture) {
	predecessor := f.owner.DeepCopy()
	predecessor.UID = "of-an-earlier-owner"
	leftover := f.create(testbed.OwnedBy(predecessor, "lab"))
	f.start()
	if _, err := f.set.Apply(f.Context(), f.owner, child("a")); !errors.Is(err, owned.ErrBeingDeleted) {
		f.Errorf("got %v", err)
	}
	testbed.Must(f, f.client.Delete(f.Context(), leftover))
	if got := f.apply(child("a")).Name; got != "lab" {
		f.Errorf("its name is %s", got)
	}
}

func namesakesChild(f *fixture) {
	theirs := testbed.OwnedBy(f.owner, "lab")
	theirs.OwnerReferences[0].APIVersion, theirs.OwnerReferences[0].UID = "example.test/v1", "of-a-namesake"
	f.create(theirs)
	f.start()
	testbed.Must(f, testbed.Equal("name", f.apply(child("a")).Name, f.set.FallbackName(f.owner, "lab")))
}

func deletedOwner(f *fixture) {
	orphan := f.create(metav1.ObjectMeta{Name: "lab"})
	f.start()
	testbed.Must(f, f.client.Delete(f.Context(), f.owner))
	eager := child("a")
	eager.Recognize = func(_, found client.Object, _ bool) (string, bool) { return found.GetName(), true }
	_, err := f.set.Apply(f.Context(), f.owner, eager)
	if testbed.Must(f, f.client.Get(f.Context(), client.ObjectKeyFromObject(orphan), orphan)); err == nil || len(orphan.OwnerReferences) > 0 {
		f.Errorf("got %v, and the owners %v", err, orphan.OwnerReferences)
	}
}

func editRequeues(f *fixture) {
	f.start()
	secret := f.apply(child("a"))
	for range 2 {
		secret.Data["key"] = append(secret.Data["key"], '!')
		testbed.Must(f, f.client.Update(f.Context(), secret))
		next, _ := f.queue.Get()
		f.queue.Done(next)
		testbed.Must(f, testbed.Equal("requeued", next.NamespacedName, client.ObjectKeyFromObject(f.owner)))
	}
	f.check(1, 1)
}

func (f *fixture) awaitChildren(count int) {
	f.Helper()
	testbed.Eventually(f, func() error {
		children, err := f.set.List(f.Context(), f.owner)
		return errors.Join(err, testbed.Equal("children", len(children), count))
	})
}

func keepsBeingDeleted(f *fixture) {
	f.start()
	for range 6 {
		testbed.Must(f, f.client.Delete(f.Context(), f.apply(child("a"))))
		f.awaitChildren(0)
	}
	// A slow machine may outlast a pause, but each is twice as long.
	for range 5 {
		applied, err := f.set.Apply(f.Context(), f.owner, child("a"))
		if errors.Is(err, owned.ErrContested) {
			return
		}
		testbed.Must(f, errors.Join(err, f.client.Delete(f.Context(), applied.Object)))
		f.awaitChildren(0)
	}
	f.Error("it is made again at full speed")
}

func copyElsewhere(f *fixture) {
	f.start()
	copied := f.apply(child("a"))
	copied.Namespace, copied.ResourceVersion = testbed.Namespace(f, nil), ""
	testbed.Must(f, f.client.Create(f.Context(), copied))
	key := client.ObjectKeyFromObject(copied)
	testbed.Until(f, "the copy is cached", func() bool { return f.set.CachedOwner(f.Context(), key) == "lab" })
	testbed.Must(f, f.client.Delete(f.Context(), copied))
	testbed.Until(f, "the copy is gone", func() bool { return f.set.CachedOwner(f.Context(), key) == "" })
	testbed.Must(f, f.set.Prune(f.Context(), f.owner))
	f.check(2, 0)
}

func roles(f *fixture) {
	var sets []*owned.Set[*corev1.Secret]
	for _, role := range []string{"", "second"} {
		f.options.Name = role
		f.start()
		f.apply(child(role))
		sets = append(sets, f.set)
	}
	for i, set := range sets {
		testbed.Must(f, set.Prune(f.Context(), f.owner))
		f.check(int64(4+i), 1-i) // one create met the other's name
	}
}

func releasedChild(f *fixture) {
	released := child("a").Desired
	released.ObjectMeta = testbed.OwnedBy(f.owner, "lab")
	released.Labels = map[string]string{owned.OwnerKindLabel: "configmap"}
	testbed.Must(f, f.client.Create(f.Context(), released))
	f.start()
	f.apply(child("a"))
	f.check(0, 1)
	testbed.Must(f, testbed.Equal("mark", f.apply(child("b")).Annotations["routing.kubeflow.org/child"], "lab/lab"))
}

func restoredChild(f *fixture) {
	f.start()
	restore := func(secret *corev1.Secret) {
		secret.OwnerReferences = nil
		testbed.Must(f, f.client.Update(f.Context(), secret))
		f.start()
	}
	restore(f.apply(child("a")))
	adopted := f.apply(child("a"))
	testbed.Must(f, testbed.Equal("adopted", metav1.IsControlledBy(adopted, f.owner), true))
	restore(adopted)
	testbed.Must(f, f.set.Prune(f.Context(), f.owner))
	f.check(3, 0)
}

func restoredWhileCacheLags(f *fixture) {
	f.options = owned.Options{Recognize: generatedNames, NameLabel: "owner"}
	f.start()
	f.stallCache()
	f.owner = testbed.Owner(f, f.client)
	f.create(metav1.ObjectMeta{Name: "lab-x7k2p", Labels: map[string]string{"owner": "lab", owned.OwnerKindLabel: "configmap"}})
	testbed.Eventually(f, func() error {
		var stored corev1.SecretList
		err := f.client.List(f.Context(), &stored, &client.ListOptions{Namespace: f.owner.Namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		return errors.Join(err, testbed.Equal("Secrets in the API server's cache", len(stored.Items), 1))
	})
	f.apply(child("a"))
	f.check(1, 1)
}

func insisted(f *fixture) {
	owners, err := watch.NewOwners(f.newManager(), &corev1.ConfigMap{})
	testbed.Must(f, err)
	set, err := childset.New(owners, &corev1.Secret{}, childset.Options{})
	testbed.Must(f, err)
	testbed.Watch(f, owners)
	stubborn := childset.Child[*corev1.Secret]{Desired: untyped("a").Desired, Copy: untyped("a").Copy, Insist: func(*corev1.Secret) bool { return true }}
	for range 4 {
		_, err := set.Of(f.owner, nil).Apply(f.Context(), stubborn)
		testbed.Must(f, err)
	}
	f.check(4, 1)
}

func collectedChild(f *fixture) {
	f.start()
	lose := func(stored *corev1.Secret) {
		testbed.Must(f, f.client.Delete(f.Context(), stored))
		f.awaitChildren(0)
	}
	lose(f.apply(child("a")))
	lose(f.apply(child("a")))
	f.stallCache()
	testbed.Must(f, f.client.Delete(f.Context(), f.owner))
	if applied, err := f.set.Apply(f.Context(), f.owner, child("a")); !errors.Is(err, owned.ErrBeingDeleted) || f.writes.Load() != 2 {
		f.Errorf("got %+v and %v, after %d writes", applied, err, f.writes.Load())
	}
}
