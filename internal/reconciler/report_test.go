package reconciler

import (
	"errors"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

func TestAFailureIsRetriedWhateverItIsJoinedWith(t *testing.T) {
	passing := errors.New("delete the route: timeout")
	for _, lasting := range []error{&kinds.UnavailableError{}, apierrors.NewInvalid(schema.GroupKind{}, "policy", nil)} {
		alone, joined := &Report{}, &Report{}
		alone.Fail("Failed", lasting)
		joined.Route(publish.Outcome{State: publish.Refused}, errors.Join(lasting, errors.Join(nil, passing)))
		if len(alone.errs) > 0 || !errors.Is(errors.Join(joined.errs...), passing) {
			t.Errorf("%v alone retries %v, and joined %v", lasting, alone.errs, joined.errs)
		}
	}
}

func TestAStatusWaitsOnlyForAGatewayThatHasJustGotTheRoute(t *testing.T) {
	for name, test := range map[string]struct {
		reason         string
		before         []warning
		problem, waits bool
	}{
		"a new route":      {reason: "AwaitingGateway", waits: true},
		"a silent gateway": {reason: "AwaitingGateway", before: []warning{{Problem: Problem{Reason: "RoutePending"}, since: time.Now().Add(-acceptanceTime)}}},
		"another problem":  {reason: "AwaitingGateway", problem: true},
		"a failed request": {reason: "Retrying"},
	} {
		report := &Report{before: test.before}
		if test.problem {
			report.Warn("InvalidSpec", "text")
		}
		report.Route(publish.Outcome{State: publish.Pending, Reason: test.reason}, nil)
		if waits := report.AwaitsGateway(); waits != test.waits || waits != (report.recheck > 0) {
			t.Errorf("%s: waits %t, and looks again after %s", name, waits, report.recheck)
		}
	}
}
