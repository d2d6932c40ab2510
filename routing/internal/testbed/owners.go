package testbed

import (
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Until waits until the condition holds.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	Eventually(t, func() error { return Equal(what, holds(), true) })
}

// Manager returns a manager that runs until the test ends, and a client without a cache. Any namespaces limit it.
func Manager(t testing.TB, server *rest.Config, namespaces ...string) (ctrl.Manager, client.Client) {
	t.Helper()
	ctrl.SetLogger(logr.Discard())
	scheme := runtime.NewScheme()
	Must(t, corev1.AddToScheme(scheme))
	Must(t, routing.AddToScheme(scheme))
	var watched map[string]cache.Config
	for _, namespace := range namespaces {
		if watched == nil {
			watched = map[string]cache.Config{}
		}
		watched[namespace] = cache.Config{}
	}
	mgr, err := ctrl.NewManager(server, ctrl.Options{
		Cache:  cache.Options{DefaultNamespaces: watched},
		Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	})
	Must(t, err)
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(t.Context()) }()
	t.Cleanup(func() { Must(t, <-stopped) })
	direct, err := client.New(server, client.Options{Scheme: scheme})
	Must(t, err)
	return mgr, direct
}

// Watch starts a source as a controller would, and returns its queue.
func Watch(t testing.TB, watched source.SyncingSource) workqueue.TypedInterface[reconcile.Request] {
	t.Helper()
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	t.Cleanup(queue.ShutDown)
	Must(t, watched.Start(t.Context(), queue))
	Must(t, watched.WaitForSync(t.Context()))
	return queue
}

// Owner creates a ConfigMap named lab in a new namespace.
func Owner(t testing.TB, c client.Client) *corev1.ConfigMap {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "team-"}}
	Must(t, c.Create(t.Context(), namespace))
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "lab"}}
	Must(t, c.Create(t.Context(), owner))
	return owner
}

// OwnedBy returns the metadata of an unlabelled child, as an earlier controller would make it.
func OwnedBy(owner *corev1.ConfigMap, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: owner.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{
		*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap")),
	}}
}
