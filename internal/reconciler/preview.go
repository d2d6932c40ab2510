package reconciler

import (
	"context"
	"errors"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

// preview reconciles an object in a dry run.
func (loop Loop[T]) preview(ctx context.Context, object client.Object, found *preview.Findings) {
	owner, report := object.(T), &Report{} //nolint:forcetypeassert // a preview passes objects of Empty's type
	loop.Step(ctx, owner, report)
	route := report.route
	found.Route = route
	for _, w := range report.warnings {
		found.Warnings = append(found.Warnings, preview.Warning{Reason: w.Reason, Message: w.Message, Passing: w.passing})
	}
	for _, err := range report.errs {
		// A taken name or a protected route is that object's problem, and a real run meets it too.
		protected := route.Reason == reason.RouteProtected && strings.Contains(err.Error(), route.Message)
		if !errors.Is(err, owned.ErrNameTaken) && !protected {
			found.Fail(err)
		}
	}
	// A real run waits for the kind or the answer, and what it then writes is not known.
	if route.Reason == reason.KindNotServed || route.Reason == reason.KindForbidden || route.Reason == reason.Retrying {
		found.Fail(errors.New(route.Message))
	}
	if loop.TakeBack != nil && owner.GetDeletionTimestamp() == nil {
		loop.TakeBack(preview.HandlingErrors(ctx), owner, found)
	}
}
