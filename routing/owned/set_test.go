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
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

func TestSet(t *testing.T) {
	server := routingtest.Start(t)
	for name, test := range map[string]func(*fixture){
		"a stalled cache causes no second write":              stalledCache,
		"a write that succeeds but reports failure":           lostAnswer,
		"a conflict is settled within the call":               conflict,
		"a change that the server undoes is not sent again":   undoneChange,
		"a randomly named child survives losing its label":    randomNameWithoutLabel,
		"an edit requeues the owner, and our create does not": createEcho,
		"nor does an echo that outruns the answer":            earlyEcho,
		"but it does if the answer is lost":                   earlyEchoOfLostAnswer,
		"or if the server has altered the child":              alteredAtCreation,
		"pruning reads no child that is kept":                 pruneReadsNothingKept,
		"every name is taken":                                 everyNameTaken,
		"a predecessor's child is waited for":                 predecessorsChild,
		"a deleted owner adopts nothing":                      deletedOwner,
		"nor does it get a collected child back":              collectedChild,
	} {
		t.Run(name, func(t *testing.T) {
			f := &fixture{T: t, server: server}
			_, f.client = testbed.Manager(t, server)
			f.owner = testbed.Owner(t, f.client)
			test(f)
		})
	}
}

// fixture has a set of Secrets, whose requests pass through it.
type fixture struct {
	*testing.T
	server *rest.Config
	client client.Client
	owner  *corev1.ConfigMap
	set    *owned.Set[*corev1.Secret]
	queue  workqueue.TypedInterface[reconcile.Request]

	reads, writes atomic.Int64
	loseAnswer    atomic.Bool
	// beforeAnswer runs between a write and its answer.
	beforeAnswer func()
	stall        sync.RWMutex
}

func (f *fixture) start() {
	watched := rest.CopyConfig(f.server)
	watched.Wrap(func(next http.RoundTripper) http.RoundTripper { return transport{f, next} })
	mgr, _ := testbed.Manager(f, watched)
	var err error
	f.set, err = owned.NewSet(mgr, &corev1.ConfigMap{}, &corev1.Secret{}, owned.Options{})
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
		}
	default:
		if t.fixture.beforeAnswer != nil {
			t.fixture.beforeAnswer()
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
	return applied.Object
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

func everyNameTaken(f *fixture) {
	f.create(metav1.ObjectMeta{Name: "lab"})
	f.start()
	hashed := f.apply(child("a")).Name
	testbed.Must(f, f.set.Prune(f.Context(), f.owner))
	f.create(metav1.ObjectMeta{Name: hashed})
	if applied, err := f.set.Apply(f.Context(), f.owner, child("a")); !errors.Is(err, owned.ErrNameTaken) || applied.Exists || !strings.Contains(err.Error(), hashed) {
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

func deletedOwner(f *fixture) {
	orphan := f.create(metav1.ObjectMeta{Name: "lab"})
	f.start()
	testbed.Must(f, f.client.Delete(f.Context(), f.owner))
	eager := child("a")
	eager.Adopt = func(*corev1.Secret) bool { return true }
	_, err := f.set.Apply(f.Context(), f.owner, eager)
	if testbed.Must(f, f.client.Get(f.Context(), client.ObjectKeyFromObject(orphan), orphan)); err == nil || len(orphan.OwnerReferences) > 0 {
		f.Errorf("got %v, and the owners %v", err, orphan.OwnerReferences)
	}
}

func createEcho(f *fixture) {
	f.start()
	other := testbed.Owner(f, f.client)
	f.stall.Lock() // so that the create returns before its event arrives
	_, firstErr := f.set.Apply(f.Context(), f.owner, child("a"))
	edited, secondErr := f.set.Apply(f.Context(), other, child("a"))
	f.stall.Unlock()
	testbed.Must(f, errors.Join(firstErr, secondErr))
	edited.Object.Data["key"] = []byte("edited")
	testbed.Must(f, f.client.Update(f.Context(), edited.Object))
	// Events keep their order, so an earlier one of the first owner would be ahead.
	if slices.Contains(f.requeuedUntil(other), f.owner.Namespace) {
		f.Error("our own create requeued its owner")
	}
}

// holdAnswersForTheirEvents lets a write return only once the set has handled its event. Events keep
// their order, so that is when a later child has requeued another owner.
func (f *fixture) holdAnswersForTheirEvents() {
	other := testbed.Owner(f, f.client)
	f.beforeAnswer = func() {
		later := &corev1.Secret{ObjectMeta: testbed.OwnedBy(other, "later")}
		later.Labels = map[string]string{owned.OwnerKindLabel: "configmap"}
		testbed.Must(f, f.client.Create(f.Context(), later))
		if slices.Contains(f.requeuedUntil(other), f.owner.Namespace) {
			f.Error("the owner was requeued before its create was answered")
		}
	}
}

// requeuedUntil returns the namespaces of the owners that are in the queue before the given one.
func (f *fixture) requeuedUntil(owner *corev1.ConfigMap) (namespaces []string) {
	for next, _ := f.queue.Get(); next.Namespace != owner.Namespace; next, _ = f.queue.Get() {
		namespaces = append(namespaces, next.Namespace)
	}
	return namespaces
}

func earlyEcho(f *fixture) {
	f.holdAnswersForTheirEvents()
	f.start()
	f.apply(child("a"))
	testbed.Must(f, testbed.Equal("owners requeued", f.queue.Len(), 0))
}

func earlyEchoOfLostAnswer(f *fixture) {
	f.holdAnswersForTheirEvents()
	f.start()
	f.loseAnswer.Store(true)
	if _, err := f.set.Apply(f.Context(), f.owner, child("a")); err == nil {
		f.Fatal("the lost answer gave no error")
	}
	testbed.Must(f, testbed.Equal("owners requeued", f.queue.Len(), 1))
}

func alteredAtCreation(f *fixture) {
	f.start()
	f.apply(untyped("a"))
	testbed.Until(f, "the owner is requeued", func() bool {
		for f.queue.Len() > 0 {
			if next, _ := f.queue.Get(); next.Namespace == f.owner.Namespace {
				return true
			}
		}
		return false
	})
}

func pruneReadsNothingKept(f *fixture) {
	f.start()
	f.stallCache()
	testbed.Must(f, f.set.Prune(f.Context(), f.owner, f.apply(child("a")).Name))
	testbed.Must(f, testbed.Equal("reads", f.reads.Load(), 0))
	f.check(1, 1)
}

func collectedChild(f *fixture) {
	f.start()
	lose := func(stored *corev1.Secret) {
		testbed.Must(f, f.client.Delete(f.Context(), stored))
		testbed.Eventually(f, func() error {
			if left, err := f.set.List(f.Context(), f.owner); err != nil || len(left) > 0 {
				return errors.Join(errors.New("the child is still listed"), err)
			}
			return nil
		})
	}
	lose(f.apply(child("a")))
	lose(f.apply(child("a")))
	f.stallCache()
	testbed.Must(f, f.client.Delete(f.Context(), f.owner))
	if applied, err := f.set.Apply(f.Context(), f.owner, child("a")); !errors.Is(err, owned.ErrBeingDeleted) || f.writes.Load() != 2 {
		f.Errorf("got %+v and %v, after %d writes", applied, err, f.writes.Load())
	}
}
