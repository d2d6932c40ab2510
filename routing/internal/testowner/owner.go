// Package testowner gives a test an owner whose outcomes it can wait for. It is apart from testbed,
// which the packages below publish use in their own tests.
package testowner

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// Owner is a ConfigMap that is named after its namespace, with the result of its last reconcile.
type Owner struct {
	*corev1.ConfigMap
	last atomic.Pointer[result]
}

type result struct {
	publish.Outcome
	round string
}

var rounds atomic.Int64

// New creates an owner.
func New(t testing.TB, namespace string) *Owner {
	t.Helper()
	owner := &Owner{ConfigMap: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: namespace}}}
	testbed.Must(t, testbed.Client.Create(t.Context(), owner.ConfigMap))
	return owner
}

// Reconciler runs step for the owner, and records its outcome.
func (o *Owner) Reconciler(mgr ctrl.Manager, step func(context.Context, *corev1.ConfigMap) (publish.Outcome, error)) reconcile.Reconciler {
	o.last.Store(&result{})
	return reconcile.AsReconciler(mgr.GetClient(), stepper{o, step})
}

type stepper struct {
	owner *Owner
	step  func(context.Context, *corev1.ConfigMap) (publish.Outcome, error)
}

func (s stepper) Reconcile(ctx context.Context, owner *corev1.ConfigMap) (ctrl.Result, error) {
	outcome, err := s.step(ctx, owner)
	s.owner.last.Store(&result{outcome, owner.Data["round"]})
	return ctrl.Result{}, err
}

// Await waits for an outcome, as in "Ready/Published", whose message has the text.
func (o *Owner) Await(t testing.TB, want, text string) {
	t.Helper()
	testbed.Eventually(t, func() error {
		if last := o.last.Load(); string(last.State)+"/"+last.Reason != want || !strings.Contains(last.Message, text) {
			return fmt.Errorf("the outcome is %+v, not %s with %q", last.Outcome, want, text)
		}
		return nil
	})
}

// Reconcile has the owner reconciled once more, and waits for that.
func (o *Owner) Reconcile(t testing.TB) {
	t.Helper()
	round := strconv.FormatInt(rounds.Add(1), 10)
	testbed.Patch(t, o.ConfigMap, `data: {round: "`+round+`"}`)
	testbed.Eventually(t, func() error { return testbed.Equal("round", o.last.Load().round, round) })
}
