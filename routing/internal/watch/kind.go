package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/meters"
)

const (
	wantedCheckPeriod   = 3 * time.Second
	unwantedCheckPeriod = 30 * time.Second
)

// Options are the optional parts of a [Kind].
type Options struct {
	// Selector is a label selector that limits what is cached.
	Selector string
	// AlsoIn are more namespaces to watch, for a manager that is limited to some.
	AlsoIn []string
	// Transform cuts an object down before it is cached, and may be given its own result again.
	Transform toolscache.TransformFunc
	// SizeLimit says from which size, in bytes, an object is cached only as a [Stub].
	SizeLimit func(client.Object) int
	// Pack picks the objects to keep encoded. Reads decode them, but OnChange gets a [Stub].
	Pack func(client.Object) bool
	// Index gives the value by which [Kind.Indexed] finds an object. Default its namespace, which
	// [Kind.List] needs to list one namespace.
	Index func(client.Object) string
	// OnChange is told of each object that comes, changes or goes. One of the two may be nil.
	OnChange func(before, after client.Object)
	// Affects stands in for OnChange. It returns the namespace whose owners to requeue, or "" for all.
	Affects func(client.Object) (namespace string, affected bool)
	// Unwanted marks a kind that the controller can do without. It is Quiet, and is looked for less often.
	Unwanted bool
	// Quiet keeps the kind's absence out of the log and the metrics.
	Quiet bool
}

// Kind runs an informer while the API server serves a kind and lets us watch it. Each namespace of a manager
// that is limited to some has its own, so that a lost Role affects no other.
type Kind struct {
	schema.GroupVersionKind
	owners    *Owners
	empty     client.Object
	options   Options
	client    client.WithWatch
	discovery *discovery.DiscoveryClient
	unpacked  *lru.Cache
	// asked is set once anyone has read the state.
	asked atomic.Bool

	mutex sync.RWMutex
	// states has one key for each informer: a namespace, or "" for all.
	states map[string]state
}

// state holds either a running informer's cache or the reason why there is none.
type state struct {
	store toolscache.Indexer
	stop  context.CancelCauseFunc
	err   error
	// caughtUp is nil unless the cache was filled before the election. See [Kind.checkCaughtUp].
	caughtUp *sync.Map
}

var errUnchecked = fmt.Errorf("%w: it has not been looked for yet", ErrUnknown)

// Watch adds the kind of the empty object, which may be unstructured or only metadata.
func (o *Owners) Watch(empty client.Object, options Options) (*Kind, error) {
	kind, err := o.Client.GroupVersionKindFor(empty)
	if err != nil {
		return nil, fmt.Errorf("watch %T: %w", empty, err)
	}
	options.Quiet = options.Quiet || options.Unwanted
	k := &Kind{GroupVersionKind: kind, owners: o, empty: empty, options: options, unpacked: lru.New(recentlyUnpacked)}
	k.states = map[string]state{metav1.NamespaceAll: {err: fmt.Errorf("watch %s: %w", kind.Kind, errUnchecked)}}
	o.kinds = append(o.kinds, k)
	if mgr := o.Manager; mgr != nil {
		var clientErr error
		k.client, clientErr = client.NewWithWatch(mgr.GetConfig(), client.Options{HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
		k.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
		err = errors.Join(clientErr, err)
	}
	return k, err
}

func (k *Kind) start(ctx context.Context) {
	if !k.options.Quiet {
		meters.MissingKinds.Report(ctx, k.countMissing)
	}
	go k.run(ctx, metav1.NamespaceAll)
}

func (k *Kind) run(ctx context.Context, namespace string) {
	for {
		err := k.check(ctx, namespace)
		if errors.Is(err, errLimited) {
			k.splitByNamespace(ctx)
			return
		}
		if err == nil {
			err = k.inform(ctx, namespace)
		}
		if ctx.Err() != nil {
			return
		}
		err = k.confirm(ctx, namespace, err)
		k.enter(namespace, state{err: err})
		period := wantedCheckPeriod
		if k.options.Unwanted && !errors.Is(err, ErrUnknown) {
			period = unwantedCheckPeriod
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(period):
		}
	}
}

func (k *Kind) splitByNamespace(ctx context.Context) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	last := k.states[metav1.NamespaceAll]
	clear(k.states)
	for namespace := range sets.New(k.owners.namespaces...).Insert(k.options.AlsoIn...).Delete(metav1.NamespaceAll) {
		k.states[namespace] = last
		go k.run(ctx, namespace)
	}
}

// enter records a state. If that is news, it logs it and requeues the owners.
func (k *Kind) enter(namespace string, next state) {
	if !IsClosed(k.owners.Manager.Elected()) {
		next.caughtUp = &sync.Map{}
	}
	k.mutex.Lock()
	previous := k.states[namespace]
	k.states[namespace] = next
	k.mutex.Unlock()
	first := errors.Is(previous.err, errUnchecked)
	if !first && causeOf(previous.err) == causeOf(next.err) {
		return
	}
	log := k.owners.Manager.GetLogger().WithValues("kind", k.GroupKind().String(), "version", k.Version)
	switch {
	case k.options.Quiet:
	case next.err != nil:
		log.Info("Kind is unavailable", "cause", next.err.Error())
	case !first:
		log.Info("Kind is available")
	}
	// A starting controller is about to reconcile every owner, and a requeue would put those ahead of new ones.
	if !first || k.asked.Load() {
		k.owners.Requeue(client.ObjectKey{})
	}
}

// statesFor returns the state of each informer that covers the namespace, or of all if that is "".
func (k *Kind) statesFor(namespace string) (states []state) {
	k.mutex.RLock()
	defer k.mutex.RUnlock()
	for covered, found := range k.states {
		if namespace == metav1.NamespaceAll || covered == metav1.NamespaceAll || covered == namespace {
			states = append(states, found)
		}
	}
	return states
}

func (k *Kind) isUnchecked() bool {
	return slices.ContainsFunc(k.statesFor(metav1.NamespaceAll), func(s state) bool { return errors.Is(s.err, errUnchecked) })
}

func (k *Kind) countMissing(add meters.Add) {
	for _, cause := range []string{notServed, forbidden, unknown} {
		add(0, k.Kind, cause)
	}
	for _, s := range k.statesFor(metav1.NamespaceAll) {
		if s.err != nil && !errors.Is(s.err, errUnchecked) {
			add(1, k.Kind, causeOf(s.err))
		}
	}
}

// notify gets the informer's events. When it starts, the owners are reconciled anyway.
func (k *Kind) notify(before, after client.Object, initial bool) {
	if k.options.OnChange != nil {
		k.options.OnChange(before, after)
	}
	// The transform may have dropped all that changed.
	if k.options.Affects == nil || initial || before != nil && after != nil && isSame(before, after) {
		return
	}
	for _, object := range []client.Object{cmp.Or(before, after), cmp.Or(after, before)} {
		if namespace, affected := k.options.Affects(object); affected {
			k.owners.Requeue(client.ObjectKey{Namespace: namespace})
		}
	}
}

func isSame(before, after client.Object) bool {
	if IsStub(before) || IsStub(after) {
		return false
	}
	before, after = Clone(before), Clone(after)
	before.SetResourceVersion(after.GetResourceVersion())
	return reflect.DeepEqual(before, after)
}

// Clone returns a deep copy.
func Clone[T client.Object](object T) T {
	return object.DeepCopyObject().(T) //nolint:forcetypeassert // a copy has its original's type
}
