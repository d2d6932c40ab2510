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

// place returns the viewer's template, with the node that it should prefer. The node is chosen only
// for a template that is written anyway, or for a pod that cannot start where it is: other pods come
// and go, and each new choice replaces the pod.
func (d *Deployments) place(ctx context.Context, owner client.Object, viewer Viewer, deployed Deployed, report *reconciler.Report) template {
	live := deployed.Deployment
	if live == nil {
		return viewer.on(d.findHolder(ctx, owner, viewer, deployed, report).Node)
	}
	placed := viewer.asPlaced(live)
	if viewer.asked(placed, live) || deployed.replaceable() && placed.differs(&live.ObjectMeta, &live.Spec.Template) {
		return viewer.on(d.findHolder(ctx, owner, viewer, deployed, report).Node)
	}
	if viewer.Claim == "" || deployed.started() || deployed.scaledToZero() {
		return placed
	}
	report.RecheckIn(claimRecheck)
	// Following a pod that has not started either, two viewers could swap nodes forever.
	holder := d.findHolder(ctx, owner, viewer, deployed, report)
	if !holder.Running || deployed.hasPodOn(holder.Node) {
		return placed
	}
	for _, pod := range deployed.Pods {
		if pod.Spec.NodeName != "" {
			report.Warn("VolumeHeldElsewhere", fmt.Sprintf("Pod %s is on node %s, but PersistentVolumeClaim %s is in use on node %s",
				pod.Name, pod.Spec.NodeName, viewer.Claim, holder.Node))
		}
	}
	return viewer.on(holder.Node)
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
