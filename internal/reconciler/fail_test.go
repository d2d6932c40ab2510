package reconciler

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

func TestHowEachFailureIsShownAndRetried(t *testing.T) {
	forbidden := apierrors.NewForbidden(corev1.Resource("services"), "lab", errors.New("quota"))
	terminating := apierrors.NewForbidden(corev1.Resource("services"), "lab", errors.New("terminating"))
	terminating.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause}}
	type result struct {
		shown, atOnce, backoff bool
		recheck                time.Duration
	}
	for name, test := range map[string]struct {
		err  error
		want result
	}{
		"no error":                {},
		"a terminating namespace": {err: terminating},
		"a timeout":               {errors.New("timeout"), result{shown: true, backoff: true}},
		"a quota":                 {forbidden, result{shown: true, atOnce: true, backoff: true}},
		"a missing CRD":           {&kinds.UnavailableError{}, result{shown: true, atOnce: true}},
		"an invalid object":       {apierrors.NewInvalid(schema.GroupKind{}, "lab", nil), result{shown: true, atOnce: true, recheck: invalidRecheck}},
		"a name about to be free": {owned.ErrBeingDeleted, result{shown: true, recheck: blockedRecheck}},
		"another writer":          {owned.ErrContested, result{shown: true, atOnce: true, recheck: blockedRecheck}},
	} {
		var report Report
		report.Fail("Failed", test.err)
		_, shown := report.Summary()
		if got := (result{shown, shown && !report.warnings[0].passing, len(report.errs) > 0, report.recheck}); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestASummaryHasEachProblemOnceAndNoNotice(t *testing.T) {
	var report Report
	report.Notice("NameTaken", "only an event")
	report.Warn("First", "one")
	report.Warn("Second", "two")
	report.Warn("First", "one")
	if got, _ := report.Summary(); got != (Problem{Reason: "First", Message: "one; two"}) {
		t.Errorf("got %+v", got)
	}
}
