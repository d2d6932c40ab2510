package reason_test

import (
	"fmt"

	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

// A controller can act on the reason of an outcome. It needs a default, since a gateway has reasons of its own.
func Example() {
	outcome := publish.Outcome{State: publish.Refused, Reason: reason.KindNotServed}

	switch outcome.Reason {
	case reason.InvalidRoute:
		fmt.Println("the owner must correct the spec")
	case reason.KindNotServed, reason.KindForbidden:
		fmt.Println("the operator must install a CRD or grant RBAC permissions")
	default:
		fmt.Println(outcome.Message)
	}
	// Output: the operator must install a CRD or grant RBAC permissions
}
