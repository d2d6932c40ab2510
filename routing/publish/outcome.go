package publish

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

// State says whether a route stands.
type State string

const (
	// Ready means that every back end that is on has the route.
	Ready State = "Ready"
	// Pending means that the route may come to stand without anyone's help.
	Pending State = "Pending"
	// Refused means that someone must change the route or the cluster.
	Refused State = "Refused"
)

// Outcome is the result of publishing, for the owner's status.
type Outcome struct {
	State State
	// Reason is one word in CamelCase: the library's own, or the one that the gateway gave.
	Reason string
	// Message is a sentence for people, and is never empty.
	Message string
	// Notices tell of things that happened in this call and deserve an event, such as a taken name.
	Notices []string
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

// failure turns an error into an outcome, and returns the error again if a retry can help. A kind
// that is out of reach needs none, since its watch requeues the owner.
func failure(err error) (Outcome, error) {
	outcome := Outcome{State: Refused, Message: err.Error()}
	switch unavailable, isUnavailable := errors.AsType[*kinds.UnavailableError](err); {
	case isUnavailable && unavailable.Forbidden:
		outcome.Reason, err = "KindForbidden", nil
	case isUnavailable:
		outcome.Reason, err = "KindNotServed", nil
	case errors.Is(err, owned.ErrNameTaken):
		outcome.Reason = "NameTaken"
	case apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err):
		outcome.Reason = "RouteRejected"
	default:
		outcome.State, outcome.Reason = Pending, "Retrying"
	}
	return outcome, err
}
