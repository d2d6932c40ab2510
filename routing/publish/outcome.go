package publish

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
)

// State says whether a route is as it was asked for.
type State string

const (
	// Ready means that every back end that is on has the route.
	Ready State = "Ready"
	// Pending means that the route may become ready without anyone's help.
	Pending State = "Pending"
	// Refused means that someone must change the route or the cluster.
	Refused State = "Refused"
)

// Outcome is the result of publishing, for the owner's status.
type Outcome struct {
	State State
	// Reason is one word in CamelCase: one of package [reason], or the one that the gateway gave.
	Reason string
	// Message is a sentence for people, and is never empty.
	Message string
	// Served says whether a gateway serves any of the owner's route objects. A route that is not Ready may still
	// be served, by the other back end or by an earlier object. It is Unknown, or empty, if a gateway has not
	// reported yet or cannot be read, or if the call did not look.
	Served metav1.ConditionStatus
	// Notices describe what happened in this call and deserves an event, such as a taken name.
	Notices []string
	// Warnings describe lasting limits of a route that is Ready, such as a timeout that the gateway does not
	// support. Message ends with them too.
	Warnings []string
	// ServiceLabels are the waypoint labels that the route's Services must have now. Whoever writes
	// a Service sets them with [ambient.ServiceLabels.CopyTo], and publishes again if that changed it.
	ServiceLabels ambient.ServiceLabels
	// Objects are the route's objects, as far as this call wrote or checked them.
	// A reference has a kind, a name and, unless that is the owner's, a namespace.
	Objects []corev1.ObjectReference
	// Superseded are deleted once the route is Ready: those of Objects that are of a back end that is off, or
	// in a namespace that the route has left, and the ReferenceGrants that only they need.
	Superseded []corev1.ObjectReference
}

// Condition returns the outcome as a RouteReady condition for meta.SetStatusCondition.
func (o Outcome) Condition(owner metav1.Object) metav1.Condition {
	status := metav1.ConditionUnknown
	switch o.State {
	case Ready:
		status = metav1.ConditionTrue
	case Refused:
		status = metav1.ConditionFalse
	}
	return metav1.Condition{Type: "RouteReady", Status: status, Reason: o.Reason, Message: o.Message, ObservedGeneration: owner.GetGeneration()}
}

var severity = map[State]int{Ready: 1, Pending: 2, Refused: 3}

// add takes in the outcome of one more gateway, route or back end. The sum has the state and reason of the first
// worst one, and the messages of all that are as bad. It leaves Served alone, which is about all of the owner's objects.
func (o *Outcome) add(other Outcome) {
	switch {
	case severity[other.State] > severity[o.State]:
		o.State, o.Reason, o.Message = other.State, other.Reason, other.Message
	case other.State == o.State && !strings.Contains(o.Message+";", other.Message+";"):
		o.Message += "; " + other.Message
	}
	o.Notices = append(o.Notices, other.Notices...)
	o.Warnings = slices.Compact(append(o.Warnings, other.Warnings...))
	o.Objects = append(o.Objects, other.Objects...)
	o.Superseded = append(o.Superseded, other.Superseded...)
}

func invalidCall(err error) (Outcome, error) {
	return Outcome{State: Refused, Reason: reason.InvalidCall, Message: err.Error()}, err
}

// failure turns an error into an outcome, and returns the error again if a retry can help.
func failure(err error) (Outcome, error) {
	found := fault.Of(err, reason.RouteRejected)
	outcome := Outcome{State: Pending, Reason: found.Reason, Message: err.Error()}
	if errors.Is(err, errProtected) {
		outcome.Reason, found.Lasting = reason.RouteProtected, true
	}
	if found.Lasting {
		outcome.State = Refused
	}
	return outcome, found.Retry
}
