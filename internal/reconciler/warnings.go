package reconciler

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
)

// announcer turns each problem into one event, however often it is found again.
type announcer struct {
	events *events.Writer
	mutex  sync.Mutex
	// current has an entry only for an object with problems.
	current map[types.NamespacedName]history
}

type history struct {
	uid       types.UID
	since     map[string]time.Time // by reason, as a passing failure's message may vary
	announced map[Problem]bool
}

func (a *announcer) announce(ctx context.Context, object client.Object, report *Report) {
	if len(report.warnings) == 0 {
		return
	}
	before := report.before
	now := history{uid: object.GetUID(), since: map[string]time.Time{}, announced: map[Problem]bool{}}
	for _, w := range report.warnings {
		since, known := before.since[w.Reason]
		if !known {
			since = time.Now()
		}
		now.since[w.Reason] = since
		switch wait := patience - time.Since(since); {
		case before.announced[w.Problem]:
			now.announced[w.Problem] = true
		case w.passing && wait > 0:
			report.RecheckIn(wait)
		default:
			log.FromContext(ctx).Info("Warning", "reason", w.Reason, "message", w.Message)
			err := a.events.Announce(ctx, object, events.Note{Type: corev1.EventTypeWarning, Reason: w.Reason, Message: w.Message})
			now.announced[w.Problem] = err == nil
			report.retry(err)
		}
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.current[client.ObjectKeyFromObject(object)] = now
}

// recall hands the object's history to a reconcile, whose announce stores the new one.
func (a *announcer) recall(object client.Object) history {
	if before := a.take(client.ObjectKeyFromObject(object)); before.uid == object.GetUID() {
		return before
	}
	return history{}
}

func (a *announcer) take(key types.NamespacedName) history {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	taken := a.current[key]
	delete(a.current, key)
	return taken
}
