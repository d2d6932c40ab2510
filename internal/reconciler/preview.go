package reconciler

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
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
	found := preview.Findings{Routes: r.route.Objects}
	for _, w := range r.warnings {
		found.Warnings = append(found.Warnings, preview.Warning{Reason: w.Reason, Message: w.Message, Passing: w.passing})
	}
	for _, err := range r.errs {
		// A taken name or a protected route is that object's problem, and a real run meets it too.
		if !errors.Is(err, owned.ErrNameTaken) && !errors.Is(err, publish.ErrProtected) {
			found.Errors = append(found.Errors, err)
		}
	}
	// A real run waits for the kind or the answer, and what it then writes is not known.
	if r.route.Reason == reason.KindNotServed || r.route.Reason == reason.KindForbidden || r.route.Reason == reason.Retrying {
		found.Errors = append(found.Errors, errors.New(r.route.Message))
	}
	return found
}
