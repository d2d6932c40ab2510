package reconciler

import (
	"context"
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestANewLeaderWhoseReadFailsDoesNotFallBackOnItsStaleCache(t *testing.T) {
	key := client.ObjectKey{Namespace: "team", Name: "lab"}
	holding := func(version string) client.WithWatch {
		return fake.NewClientBuilder().WithObjects(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, ResourceVersion: version}}).Build()
	}
	outage := errors.New("the API server is restarting")
	failure := outage
	server := interceptor.NewClient(holding("2"), interceptor.Funcs{
		Get: func(ctx context.Context, next client.WithWatch, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
			if failure != nil {
				return failure
			}
			return next.Get(ctx, key, into)
		},
	})
	var reconciled []string
	l := &runningLoop[*corev1.ConfigMap]{cache: holding("1"), server: server, kind: corev1.SchemeGroupVersion.WithKind("ConfigMap")}
	l.Empty = &corev1.ConfigMap{}
	l.Step = func(_ context.Context, object *corev1.ConfigMap, _ *Report) {
		reconciled = append(reconciled, object.ResourceVersion)
	}

	if _, err := l.Reconcile(t.Context(), reconcile.Request{NamespacedName: key}); !errors.Is(err, outage) {
		t.Fatalf("the first reconcile gave %v", err)
	}
	failure = nil
	if err := l.findStale(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := l.Reconcile(t.Context(), reconcile.Request{NamespacedName: key}); err != nil || !slices.Equal(reconciled, []string{"2"}) {
		t.Errorf("the retry reconciled the versions %q, with the error %v; want only 2", reconciled, err)
	}
}
