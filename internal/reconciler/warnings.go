package reconciler

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
)

// history is the problems that an object had at its last reconcile.
type history struct {
	uid       types.UID
	since     map[string]time.Time // by reason, as a passing failure's message may vary
	announced map[Problem]bool
}

// start is when the problem was first found.
func (h history) start(reason string) time.Time { return cmp.Or(h.since[reason], time.Now()) }

// announce turns each problem into one event, however often it is found again.
func (r *Report) announce(ctx context.Context, writer *events.Writer, object client.Object) history {
	if len(r.warnings) == 0 {
		return history{}
	}
	now := history{uid: object.GetUID(), since: map[string]time.Time{}, announced: map[Problem]bool{}}
	for _, w := range r.warnings {
		now.since[w.Reason] = r.before.start(w.Reason)
		switch wait := patience - time.Since(now.since[w.Reason]); {
		case r.before.announced[w.Problem]:
			now.announced[w.Problem] = true
		case w.passing && wait > 0:
			r.RecheckIn(wait)
		default:
			log.FromContext(ctx).Info("Warning", "reason", w.Reason, "message", w.Message)
			err := writer.Announce(ctx, object, events.Note{Type: corev1.EventTypeWarning, Reason: w.Reason, Message: w.Message})
			now.announced[w.Problem] = err == nil
			r.retry(err)
		}
	}
	return now
}
