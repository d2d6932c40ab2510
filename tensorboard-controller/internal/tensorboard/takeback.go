package tensorboard

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/placement"
	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
	"github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
)

func (c *controller) TakeBack(ctx context.Context, board *v1alpha1.Tensorboard, check *preview.Findings) {
	notebook := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "kubeflow.org/v1beta1", Kind: "Notebook"}}
	switch err := c.server.Get(ctx, client.ObjectKeyFromObject(board), notebook); {
	case err == nil:
		check.Obstacle("a Notebook has the same name, and Kubeflow's controllers would overwrite each other's Service %s", board.Name)
	// The controller's own role cannot read Notebooks. The clash then shows as one of the two Services' names.
	case !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) && !apierrors.IsForbidden(err):
		check.Fail(fmt.Errorf("look for a Notebook of its name: %w", err))
	}
	// In the pod template, Kubeflow's controller rewrites only the affinity: to {} or a term of its own.
	live := c.Deployments.TakeBack(ctx, board, board.Name, check)
	if live != nil && (live.Spec.Affinity == nil || placement.Preferred(live.Spec.Affinity) != "") {
		check.Restarts("spec.affinity")
	}
	c.Exposer.TakeBack(ctx, board, board.Name, board.Name, check)
}
