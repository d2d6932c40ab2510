package reconciler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

const (
	// patience is how long a state that usually passes by itself may last before it is a Warning.
	patience = 5 * time.Second
	// A gateway usually accepts a new route within this time.
	acceptanceTime = time.Second
	// An invalid object is retried only in case the cluster's admission policy changed.
	invalidRecheck = 5 * time.Minute
	blockedRecheck = 2 * time.Second
)

// A gateway may see a new route a moment before its Service or its ReferenceGrant.
var seenTooEarly = []gatewayv1.RouteConditionReason{gatewayv1.RouteReasonBackendNotFound, gatewayv1.RouteReasonRefNotPermitted}

// Problem is something wrong that the object's owner should see.
type Problem struct {
	Reason, Message string
	// Waiting means that nothing has failed: an earlier object of the same name is still being deleted.
	Waiting bool
}

type warning struct {
	Problem
	// passing is set for a state that usually ends by itself.
	passing bool
	// eventOnly keeps it out of [Report.Problems].
	eventOnly bool
	// since is the end of the first reconcile that found its reason. A passing failure's message may vary.
	since time.Time
	// announced is set once its event is written.
	announced bool
}

func (w warning) age() time.Duration { return time.Since(cmp.Or(w.since, time.Now())) }

// Report collects what one reconcile found, so that one step's failure does not stop the next.
// Each problem becomes one Warning event for as long as it lasts.
type Report struct {
	warnings []warning
	errs     []error
	recheck  time.Duration
	route    publish.Outcome
	// before has the warnings of the object's last reconcile.
	before []warning
}

// Warn reports a problem that only a change to the object can fix.
func (r *Report) Warn(reason, message string) {
	r.add(warning{Problem: Problem{Reason: reason, Message: message}})
}

// Notice reports a Warning event that [Report.Problems] leaves out, because the status does not show it or
// shows it elsewhere.
func (r *Report) Notice(reason, message string) {
	r.add(warning{Problem: Problem{Reason: reason, Message: message}, eventOnly: true})
}

// Fail reports a failed read or write, and arranges the retry that suits it. A nil error is ignored.
func (r *Report) Fail(reason string, err error) {
	if r.retry(err) {
		_, unavailable := errors.AsType[*kinds.UnavailableError](err)
		refused := unavailable || errors.Is(err, owned.ErrNameTaken) || errors.Is(err, owned.ErrContested) || Rejected(err)
		r.add(warning{Problem: Problem{Reason: reason, Message: err.Error(), Waiting: errors.Is(err, owned.ErrBeingDeleted)}, passing: !refused})
	}
}

// Route reports the result of publishing. The outcome has its own place in status.
func (r *Report) Route(outcome publish.Outcome, err error) {
	r.route = outcome
	for _, notice := range outcome.Notices {
		r.Notice(reason.NameTaken, notice)
	}
	for _, limit := range outcome.Warnings {
		r.Notice("RouteLimited", limit)
	}
	if outcome.State == publish.Ready {
		r.Fail("RouteNotRemoved", err)
		return
	}
	r.retry(err)
	passing := outcome.State == publish.Pending && !errors.Is(err, owned.ErrContested) || slices.Contains(seenTooEarly, gatewayv1.RouteConditionReason(outcome.Reason))
	r.add(warning{Problem: Problem{Reason: "Route" + string(outcome.State), Message: outcome.Message}, passing: passing, eventOnly: true})
}

// AwaitsGateway reports whether the only thing pending is the gateway's acceptance of a route that was just
// written. A controller can then delay a new object's status, and write it once instead of twice.
func (r *Report) AwaitsGateway() bool {
	if r.route.Reason != reason.AwaitingGateway || len(r.warnings) != 1 {
		return false
	}
	left := acceptanceTime - r.warnings[0].age()
	if left > 0 {
		r.RecheckIn(left)
	}
	return left > 0
}

// RecheckIn asks for another reconcile no later than after the delay.
func (r *Report) RecheckIn(delay time.Duration) {
	delay = max(delay, time.Millisecond)
	if r.recheck == 0 || delay < r.recheck {
		r.recheck = delay
	}
}

// Problems returns what was reported so far with Warn and Fail, for the object's status.
func (r *Report) Problems() []Problem {
	var problems []Problem
	for _, w := range r.warnings {
		if !w.eventOnly {
			problems = append(problems, w.Problem)
		}
	}
	return problems
}

// Summary returns [Report.Problems] as one problem with the first one's reason, for a condition.
func (r *Report) Summary() (summary Problem, found bool) {
	problems := r.Problems()
	if len(problems) == 0 {
		return Problem{}, false
	}
	var messages []string
	for _, problem := range problems {
		messages = append(messages, problem.Message)
	}
	return Problem{Reason: problems[0].Reason, Message: events.Truncate(strings.Join(messages, "; "))}, true
}

// Rejected reports whether the API server or an admission webhook refused a request.
func Rejected(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

func (r *Report) add(w warning) {
	w.Message = events.Truncate(w.Message)
	for _, earlier := range r.before {
		if earlier.Reason == w.Reason {
			w.since = earlier.since
			w.announced = w.announced || earlier.announced && earlier.Problem == w.Problem
		}
	}
	if !slices.Contains(r.warnings, w) {
		r.warnings = append(r.warnings, w)
	}
}

// announce turns each problem into one event, however often it is found again.
func (r *Report) announce(ctx context.Context, writer *events.Writer, object client.Object) {
	for i, w := range r.warnings {
		r.warnings[i].since = cmp.Or(w.since, time.Now())
		switch wait := patience - w.age(); {
		case w.announced:
		case w.passing && wait > 0:
			r.RecheckIn(wait)
		default:
			log.FromContext(ctx).Info("Warning", "reason", w.Reason, "message", w.Message)
			err := writer.Announce(ctx, object, events.Note{Type: corev1.EventTypeWarning, Reason: w.Reason, Message: w.Message})
			r.warnings[i].announced = err == nil
			r.retry(err)
		}
	}
}

// retry arranges the next attempt, and reports whether the error is worth showing.
func (r *Report) retry(err error) (shown bool) {
	// If several errors are joined, a permanent one must not prevent the retry of a temporary one.
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, member := range joined.Unwrap() {
			shown = r.retry(member) || shown
		}
		return shown
	}
	_, unavailable := errors.AsType[*kinds.UnavailableError](err)
	switch {
	case err == nil || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return false
	case unavailable: // the kind's watch requeues the owners
	case errors.Is(err, owned.ErrBeingDeleted), errors.Is(err, owned.ErrContested):
		r.RecheckIn(blockedRecheck)
	case apierrors.IsInvalid(err):
		r.RecheckIn(invalidRecheck)
	default:
		r.errs = append(r.errs, err)
	}
	return true
}
