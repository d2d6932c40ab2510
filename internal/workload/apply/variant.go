package apply

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/placement"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

// Claims and other people's pods are not watched, so a pod that waits for its volume is polled.
const claimRecheck = 30 * time.Second

// chooseVariant reads the cluster only for a template that is written anyway, or for a pod that has
// not started.
func (d *Deployments) chooseVariant(ctx context.Context, owner client.Object, viewer workload.Viewer, deployed workload.Deployed, report *reconciler.Report) workload.Variant {
	variant, keep := viewer.KeptVariant(deployed)
	if !keep {
		return workload.Variant{
			Target:     placement.Target{Node: d.findHolder(ctx, owner, viewer, deployed, report).Node},
			Restricted: viewer.Generated && d.mustRestrict(ctx, owner, deployed, report),
		}
	}
	if !viewer.MayWaitForClaim(deployed) {
		return variant
	}
	report.RecheckIn(claimRecheck)
	// Finding the holder lists the namespace's pods, and nothing can be misplaced until the viewer has one.
	if len(deployed.Pods) == 0 {
		d.readClaim(ctx, owner, viewer, report)
		return variant
	}
	holder := d.findHolder(ctx, owner, viewer, deployed, report)
	target, misplaced := deployed.Retarget(variant.Target, holder)
	for _, pod := range misplaced {
		report.Warn("VolumeHeldElsewhere", fmt.Sprintf("Pod %s is on node %s, but PersistentVolumeClaim %s is in use on node %s",
			pod.Name, pod.Spec.NodeName, viewer.Claim, holder.Node))
	}
	variant.Target = target
	return variant
}

// findHolder reads the claim whether or not the pod is to be near it, so that a missing one is reported.
func (d *Deployments) findHolder(ctx context.Context, owner client.Object, viewer workload.Viewer, deployed workload.Deployed, report *reconciler.Report) placement.Holder {
	claim := d.readClaim(ctx, owner, viewer, report)
	if claim == nil || !viewer.NearClaim {
		return placement.Holder{}
	}
	holder, err := placement.FindHolder(ctx, d.server, claim, deployed.Owns)
	report.Fail("PlacementFailed", err)
	return holder
}

// readClaim returns nil if the viewer has no claim, or after reporting why it cannot be read.
func (d *Deployments) readClaim(ctx context.Context, owner client.Object, viewer workload.Viewer, report *reconciler.Report) *corev1.PersistentVolumeClaim {
	if viewer.Claim == "" {
		return nil
	}
	claim := &corev1.PersistentVolumeClaim{}
	switch err := d.server.Get(ctx, client.ObjectKey{Namespace: owner.GetNamespace(), Name: viewer.Claim}, claim); {
	case apierrors.IsNotFound(err):
		report.Warn("ClaimNotFound", fmt.Sprintf("PersistentVolumeClaim %s does not exist, and the pod waits for it", viewer.Claim))
	case err != nil:
		report.Fail("PlacementFailed", fmt.Errorf("read PersistentVolumeClaim %s: %w", viewer.Claim, err))
	default:
		return claim
	}
	return nil
}

// mustRestrict keeps the Deployment's present choice if the namespace cannot be read.
func (d *Deployments) mustRestrict(ctx context.Context, owner client.Object, deployed workload.Deployed, report *reconciler.Report) bool {
	namespace := &corev1.Namespace{}
	if err := d.server.Get(ctx, client.ObjectKey{Name: owner.GetNamespace()}, namespace); err != nil {
		report.Fail("NamespaceUnknown", fmt.Errorf("read the namespace's Pod Security level: %w", err))
		return workload.VariantOf(deployed.Deployment).Restricted
	}
	return deployed.MustRestrict(namespace)
}
