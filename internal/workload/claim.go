package workload

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/placement"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
)

// Claims and other people's pods are not watched, so a pod that waits for its volume is polled.
const claimRecheck = 30 * time.Second

// choose returns the viewer's template. Its variant is chosen only for a template that is written
// anyway, or for a pod that cannot start as it is: other pods come and go, and each new choice
// replaces the pod.
func (d *Deployments) choose(ctx context.Context, owner client.Object, viewer Viewer, deployed Deployed, report *reconciler.Report) template {
	live := deployed.Deployment
	if live != nil {
		chosen := variantOf(live)
		if same := viewer.as(chosen); !viewer.asked(same, live) && (!deployed.replaceable() || !same.differs(&live.ObjectMeta, &live.Spec.Template)) {
			chosen.restricted = chosen.restricted || deployed.refusedAsUnrestricted()
			chosen.target = d.retarget(ctx, owner, viewer, deployed, chosen.target, report)
			return viewer.as(chosen)
		}
	}
	return viewer.as(variant{
		target:     placement.Target{Node: d.findHolder(ctx, owner, viewer, deployed, report).Node},
		restricted: viewer.Generated && d.mustRestrict(ctx, owner, deployed, report),
	})
}

// retarget looks again for the holder while the pod has not started. A preference is enough for most
// pods, and unlike a requirement cannot strand one, so only a pod that has landed elsewhere gets that.
func (d *Deployments) retarget(ctx context.Context, owner client.Object, viewer Viewer, deployed Deployed, current placement.Target, report *reconciler.Report) placement.Target {
	if viewer.Claim == "" || deployed.started() || deployed.scaledToZero() {
		return current
	}
	report.RecheckIn(claimRecheck)
	holder := d.findHolder(ctx, owner, viewer, deployed, report)
	switch {
	case deployed.hasPodOn(holder.Node) && holder.Node != "":
		return current
	case !holder.Running:
		// Following a pod that has not started either, two viewers could swap nodes forever.
		current.Required = current.Required && (holder.Node == current.Node || deployed.hasPodOn(current.Node))
		return current
	}
	next := placement.Target{Node: holder.Node, Required: current.Required}
	for _, pod := range deployed.Pods {
		if pod.Spec.NodeName != "" {
			next.Required = true
			report.Warn("VolumeHeldElsewhere", fmt.Sprintf("Pod %s is on node %s, but PersistentVolumeClaim %s is in use on node %s",
				pod.Name, pod.Spec.NodeName, viewer.Claim, holder.Node))
		}
	}
	return next
}

// findHolder also reports a claim that is missing, whether or not the pod is to be near it.
func (d *Deployments) findHolder(ctx context.Context, owner client.Object, viewer Viewer, deployed Deployed, report *reconciler.Report) placement.Holder {
	if viewer.Claim == "" {
		return placement.Holder{}
	}
	var holder placement.Holder
	claim := &corev1.PersistentVolumeClaim{}
	switch err := d.server.Get(ctx, client.ObjectKey{Namespace: owner.GetNamespace(), Name: viewer.Claim}, claim); {
	case apierrors.IsNotFound(err):
		report.Warn("ClaimNotFound", fmt.Sprintf("PersistentVolumeClaim %s does not exist, and the pod waits for it", viewer.Claim))
	case err != nil:
		report.Fail("PlacementFailed", fmt.Errorf("read PersistentVolumeClaim %s: %w", viewer.Claim, err))
	case viewer.NearClaim:
		own := func(pod *corev1.Pod) bool { return deployed.Deployment != nil && madeBy(deployed.Deployment, pod) }
		holder, err = placement.FindHolder(ctx, d.server, claim, own)
		report.Fail("PlacementFailed", err)
	}
	return holder
}
