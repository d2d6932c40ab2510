//go:build !unit

package owned_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

func writeIsNotReadBack(f *fixture) {
	f.start()
	f.stallCache()
	f.apply(child("a"))
	f.awaitChildren(1)
	testbed.Must(f, testbed.Equal("reads", f.reads.Load(), 0))
}

func ownCreateRequeuesNobody(f *fixture) {
	f.start()
	f.apply(child("a"))
	// Events are handled in order. So once this one has arrived, the first would have too.
	f.owner = testbed.Owner(f, f.client)
	f.apply(untyped("a")) // which the server changes
	testbed.Must(f, f.client.Delete(f.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: "lab"}}))
	testbed.Until(f, "it is requeued", func() bool { return f.queue.Len() > 0 })
	next, _ := f.queue.Get()
	testbed.Must(f, testbed.Equal("the first requeued", next.Namespace, f.owner.Namespace))
}

func standbyFindsLaterChildren(f *fixture) {
	f.options.Recognize = generatedNames
	f.start()
	f.create(testbed.OwnedBy(f.owner, "lab-x7k2p"))
	testbed.Must(f, testbed.Equal("name", f.apply(child("a")).Name, "lab-x7k2p"))
	f.check(1, 1)
}

func laggingStandbyFindsAdoptedChild(f *fixture) {
	f.options = owned.Options{Recognize: generatedNames, NameLabel: "owner"}
	f.start()
	f.stallCache()
	adopted := testbed.OwnedBy(f.owner, "lab-x7k2p")
	adopted.Labels = map[string]string{"owner": "lab", owned.OwnerKindLabel: "configmap"}
	f.create(adopted)
	testbed.Must(f, testbed.Equal("name", f.apply(child("a")).Name, "lab-x7k2p"))
	f.check(1, 1)
}

func standbyKnowsOfCollectedChild(f *fixture) {
	f.start()
	made := testbed.OwnedBy(f.owner, "lab")
	made.Labels = map[string]string{owned.OwnerKindLabel: "configmap"}
	secret := f.create(made)
	// Events are handled in order, so a later one shows that the deletion has been.
	later := testbed.Owner(f, f.client)
	_, err := f.set.List(f.Context(), later)
	testbed.Must(f, errors.Join(err, f.client.Delete(f.Context(), secret)))
	signal := &corev1.Secret{ObjectMeta: testbed.OwnedBy(later, "lab")}
	signal.Labels = made.Labels
	testbed.Must(f, f.client.Create(f.Context(), signal))
	testbed.Until(f, "the later owner is requeued", func() bool { return f.queue.Len() > 0 })
	f.stallCache()
	testbed.Must(f, f.client.Delete(f.Context(), f.owner))
	if _, err := f.set.Apply(f.Context(), f.owner, child("a")); !errors.Is(err, owned.ErrBeingDeleted) {
		f.Errorf("got %v", err)
	}
	f.check(0, 0)
}

func newOwnersShareASearch(f *fixture) {
	f.options.Recognize = generatedNames
	f.start()
	f.awaitChildren(0)
	before, owners := f.lists.Load(), []*corev1.ConfigMap{}
	for i := range 20 {
		owners = append(owners, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: fmt.Sprint("new-", i)}})
		testbed.Must(f, f.client.Create(f.Context(), owners[i]))
	}
	for _, f.owner = range owners {
		f.awaitChildren(0)
	}
	// The last few may not have been cached yet.
	if lists := f.lists.Load() - before; lists == 0 || lists > 10 {
		f.Errorf("%d lists for 20 owners", lists)
	}
}

func crowdDelaysOnlyItsNamespace(f *fixture) {
	const crowd = 20
	other := testbed.Owner(f, f.client)
	for i := range crowd {
		f.create(metav1.ObjectMeta{Name: fmt.Sprint("stranger-", i)})
		testbed.Must(f, f.client.Create(f.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: fmt.Sprint("owner-", i)}}))
	}
	owners, err := watch.NewOwners(f.newManager(), &corev1.ConfigMap{})
	testbed.Must(f, err)
	comparisons := 0
	set, err := childset.New(owners, &corev1.Secret{}, childset.Options{IsNamedFor: func(client.Object, string) bool {
		comparisons++
		return false
	}})
	testbed.Must(f, err)
	testbed.Watch(f, owners)
	_, err = set.Of(other, nil).List(f.Context())
	testbed.Must(f, errors.Join(err, testbed.Equal("comparisons in the first search", comparisons, 0)))
	for range 2 {
		_, err = set.Of(f.owner, nil).List(f.Context())
		testbed.Must(f, errors.Join(err, testbed.Equal("comparisons for one owner", comparisons, crowd)))
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools of buffers
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc) //nolint:gosec // far below the limit
}

func (f *fixture) createLarge(metadata metav1.ObjectMeta) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metadata, Data: map[string][]byte{"large": make([]byte, 1<<20)}}
	secret.Namespace = f.owner.Namespace
	testbed.Must(f, f.client.Create(f.Context(), secret))
	// Later tests would have to list it.
	f.Cleanup(func() {
		testbed.Must(f, client.IgnoreNotFound(f.client.Delete(context.Background(), &corev1.Secret{ObjectMeta: secret.ObjectMeta})))
	})
	secret.Data = nil
	return secret
}

func largeStrangersCostNothing(f *fixture) {
	f.options.Recognize = generatedNames
	f.start()
	f.awaitChildren(0)
	f.listedWhole.Store(false)
	before, ours := liveHeap(), map[string]string{owned.OwnerKindLabel: "configmap"}
	for i := range 6 {
		f.createLarge(metav1.ObjectMeta{Name: fmt.Sprint("plain-", i)})
		f.createLarge(metav1.ObjectMeta{Name: fmt.Sprint("labelled-", i), Labels: ours})
		f.createLarge(metav1.ObjectMeta{Name: fmt.Sprint("copied-", i), Labels: ours, Annotations: map[string]string{"routing.kubeflow.org/child": "lab/lab"}})
	}
	companion := testbed.OwnedBy(f.owner, "companion")
	companion.Labels = ours
	key := client.ObjectKeyFromObject(f.createLarge(companion))
	testbed.Until(f, "all are cached", func() bool { return f.set.CachedOwner(f.Context(), key) == "lab" })
	if kept := liveHeap() - before; kept > 6<<20 {
		f.Errorf("19 MiB of other people's objects take %d bytes", kept)
	}

	f.owner = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: "new"}}
	testbed.Must(f, f.client.Create(f.Context(), f.owner))
	f.apply(child("a"))
	testbed.Must(f, errors.Join(testbed.Equal("reads", f.reads.Load(), 0), testbed.Equal("whole objects were listed", f.listedWhole.Load(), false)))
}

func largeChildIsRepaired(f *fixture) {
	f.start()
	secret := f.apply(child("a"))
	secret.Data = map[string][]byte{"large": make([]byte, 1<<20)}
	testbed.Must(f, f.client.Update(f.Context(), secret))
	testbed.Until(f, "it is repaired", func() bool { return f.apply(child("a")) != nil && f.writes.Load() == 2 })
	f.check(2, 1)
}

type standby struct {
	manager.Manager
	elected chan struct{}
}

func (s standby) Elected() <-chan struct{} { return s.elected }

func laggingStandbyListsNothingOutdated(f *fixture) {
	grant, mgr := f.create(metav1.ObjectMeta{Name: "grant"}), standby{f.newManager(), make(chan struct{})}
	secrets, err := kinds.NewWatch(mgr, &corev1.ConfigMap{}, &corev1.Secret{}, kinds.Options{})
	testbed.Must(f, err)
	testbed.Watch(f, secrets)
	cached, err := secrets.Reader()
	testbed.Must(f, err)
	var list corev1.SecretList
	read := func() error { return cached.List(f.Context(), &list, client.InNamespace(f.owner.Namespace)) }

	f.stall.Lock()
	deleteErr := f.client.Delete(f.Context(), grant)
	close(mgr.elected)
	err = read()
	f.stall.Unlock()
	testbed.Must(f, deleteErr)
	if !errors.Is(err, kinds.ErrUnknown) || len(list.Items) > 0 {
		f.Errorf("got %v, %v", list.Items, err)
	}
	f.create(metav1.ObjectMeta{Name: "other"})
	testbed.Until(f, "the cache has caught up", func() bool { return read() == nil && len(list.Items) == 1 })
	before := f.lists.Load()
	testbed.Must(f, errors.Join(read(), testbed.Equal("later lists", f.lists.Load(), before)))
}
