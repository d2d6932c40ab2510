package publish

import (
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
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

// Served says whether a gateway serves a route. The values are ordered from no to yes.
type Served int8

const (
	// ServedNo means that there is no route, or that its gateways are missing, down or refuse it.
	ServedNo Served = iota - 1
	// ServedUnknown means that a gateway has not reported yet or cannot be read, or that the call did not look.
	ServedUnknown
	// ServedYes means that an Istio Gateway has a server for it, or that a Gateway has accepted it.
	ServedYes
)

// Outcome is the result of publishing, for the owner's status.
type Outcome struct {
	State State
	// Reason is one word in CamelCase: one of package [reason], or the one that the gateway gave.
	Reason string
	// Message is a sentence for people, and is never empty.
	Message string
	// Served is about any of the owner's route objects. A route that is not Ready may still be served, by
	// the other back end or by an earlier object.
	Served Served
	// Notices describe what happened in this call and deserves an event, such as a taken name.
	Notices []string
	// Warnings describe lasting limits of a route that is Ready, such as a timeout that the gateway does not
	// support. Message ends with them too.
	Warnings []string
	// ServiceLabels are the waypoint labels that the route's Services must have now. Whoever writes
	// a Service sets them with [ambient.ServiceLabels.CopyTo], and publishes again if that changed it.
	ServiceLabels ambient.ServiceLabels
	// Objects are the route's objects, as far as this call wrote or checked them.
	Objects []Object
}

// Object names a VirtualService or an HTTPRoute.
type Object struct {
	Kind, Name string
	// Superseded marks the object of a back end that is off, or in a namespace that the route has left. It
	// is deleted once the route is Ready. One that has to stay even then is not marked.
	Superseded bool
	// Namespace is empty if it is the owner's.
	Namespace string
}

// Condition returns the outcome as a RouteReady condition for meta.SetStatusCondition.
func (o Outcome) Condition(owner metav1.Object) metav1.Condition {
	status := metav1.ConditionUnknown
	switch o.State {
	case Ready:
		status = metav1.ConditionTrue
	case Refused:
		status = metav1.ConditionFalse
	case Pending:
	}
	return metav1.Condition{Type: "RouteReady", Status: status, Reason: o.Reason, Message: o.Message, ObservedGeneration: owner.GetGeneration()}
}

// worseThan orders outcomes: refused, pending, ready.
func (o Outcome) worseThan(other Outcome) bool {
	return o.State == Refused && other.State != Refused || o.State == Pending && other.State == Ready
}

// result is the outcome of a step of publishing.
type result struct {
	Outcome
	// stored means that none of the step's objects still points at a back end that the routes have dropped.
	stored bool
}

// worstOf takes the state and reason of the first worst outcome, and the messages of all that are as bad.
func worstOf(outcomes []Outcome) Outcome {
	var worst Outcome
	var messages []string
	for i, outcome := range outcomes {
		if i == 0 || outcome.worseThan(worst) {
			worst.State, worst.Reason, messages = outcome.State, outcome.Reason, nil
		}
		if i == 0 || outcome.Served > worst.Served {
			worst.Served = outcome.Served
		}
		if outcome.State == worst.State && !slices.Contains(messages, outcome.Message) {
			messages = append(messages, outcome.Message)
		}
		worst.Notices, worst.Objects = append(worst.Notices, outcome.Notices...), append(worst.Objects, outcome.Objects...)
		worst.Warnings = slices.Compact(append(worst.Warnings, outcome.Warnings...))
	}
	worst.Message = strings.Join(messages, "; ")
	return worst
}

func invalidCall(err error) (Outcome, error) {
	return Outcome{State: Refused, Reason: reason.InvalidCall, Message: err.Error()}, err
}

// failure turns an error into an outcome, and returns the error again if a retry can help.
func failure(err error) (Outcome, error) {
	found := fault.Of(err, reason.RouteRejected)
	outcome := Outcome{State: Pending, Reason: found.Reason, Message: err.Error()}
	if errors.Is(err, ErrProtected) {
		outcome.Reason, found.Lasting = reason.RouteProtected, true
	}
	if found.Lasting {
		outcome.State = Refused
	}
	return outcome, found.Retry
}
