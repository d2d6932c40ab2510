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

//nolint:forcetypeassert // a preview passes objects of Empty's type
func (loop Loop[T]) previewed() preview.Loop {
	return preview.Loop{
		Empty: loop.Empty, Sources: loop.Sources,
		Step: func(ctx context.Context, object client.Object) preview.Findings {
			report := &Report{}
			loop.Step(ctx, object.(T), report)
			return report.findings()
		},
		TakeBack: func(ctx context.Context, object client.Object, check *preview.TakeBack) {
			if loop.TakeBack != nil {
				loop.TakeBack(ctx, object.(T), check)
			}
		},
	}
}

func (r *Report) findings() preview.Findings {
	found := preview.Findings{Routes: r.route.Objects, Superseded: r.route.Superseded}
	for _, w := range r.warnings {
		found.Warnings = append(found.Warnings, preview.Warning{Reason: w.Reason, Message: w.Message, Passing: w.passing})
	}
	for _, err := range r.errs {
		// A taken name or a protected route is that object's problem, and a real run meets it too.
		protected := r.route.Reason == reason.RouteProtected && strings.Contains(err.Error(), r.route.Message)
		if !errors.Is(err, owned.ErrNameTaken) && !protected {
			found.Errors = append(found.Errors, err)
		}
	}
	// A real run waits for the kind or the answer, and what it then writes is not known.
	if r.route.Reason == reason.KindNotServed || r.route.Reason == reason.KindForbidden || r.route.Reason == reason.Retrying {
		found.Errors = append(found.Errors, errors.New(r.route.Message))
	}
	return found
}
