package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/children"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload/podwatch"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

const reasonDeployment = "DeploymentFailed"

// Deployments applies the viewers of one kind of owner.
type Deployments struct {
	set           *owned.Set[*appsv1.Deployment]
	kind          children.Kind
	cache, server client.Reader
	podLabel      string
	pods          *podwatch.Watch
}

// NewDeployments needs a manager that caches the viewers' pods, which carry their owner's name in
// podLabel. The pods of a Deployment that was taken over without that label are read uncached.
func NewDeployments(mgr manager.Manager, owner client.Object, kind children.Kind, podLabel string) (*Deployments, error) {
	set, err := owned.NewSet(withRestartGuard{mgr}, owner, &appsv1.Deployment{}, owned.Options{Recognize: kind.Workload})
	pods, podsErr := podwatch.New(mgr, podLabel)
	return &Deployments{set: set, kind: kind, cache: mgr.GetClient(), server: mgr.GetAPIReader(), podLabel: podLabel, pods: pods}, errors.Join(err, podsErr)
}

// Sources requeue an owner when its Deployment or a cached pod changes, or that pod gets a Warning.
func (d *Deployments) Sources() []source.Source {
	return append([]source.Source{d.set}, d.pods.Sources()...)
}

// Run makes the owner's Deployment match the viewer that describe returns, without restarting a pod
// unless the owner asked. An error from describe means that the owner's spec is invalid: it is
// reported, and the Deployment stays as it is.
func (d *Deployments) Run(ctx context.Context, owner client.Object, describe func() (workload.Viewer, error), report *reconciler.Report) workload.Deployed {
	if err := workload.CheckOwnerName(owner.GetName()); err != nil {
		report.Warn("NameTooLong", err.Error())
		return workload.Deployed{}
	}
	viewer, err := describe()
	if err != nil {
		report.Warn("InvalidSpec", err.Error())
		return d.keep(ctx, owner, report)
	}
	return d.apply(ctx, owner, viewer, report)
}

func (d *Deployments) apply(ctx context.Context, owner client.Object, viewer workload.Viewer, report *reconciler.Report) workload.Deployed {
	before := d.observe(ctx, owner, report)
	if before.Unknown {
		return before
	}
	nameKey := d.kind.Of(client.ObjectKeyFromObject(owner)).NameKey
	if before.Deployment != nil {
		viewer = viewer.Selecting(nameKey, before.Deployment.Spec.Selector.MatchLabels[nameKey])
	}
	variant := d.chooseVariant(ctx, owner, viewer, before, report)
	desired := viewer.Desired(variant)
	applied, err := d.set.Apply(ctx, owner, owned.Child[*appsv1.Deployment]{
		Desired: desired.New(),
		// Whoever has the usual name may also select by it, and neither's Service must get the other's pods.
		Fallback: func(name string) *appsv1.Deployment { return viewer.Selecting(nameKey, name).Desired(variant).New() },
		Copy: func(_, target *appsv1.Deployment) bool {
			fitted := desired
			if value := target.Spec.Selector.MatchLabels[nameKey]; value != viewer.Selector[nameKey] {
				fitted = viewer.Selecting(nameKey, value).Desired(variant)
			}
			return fitted.CopyTo(target, before.IsReplaceable(target))
		},
	})
	report.Fail(reasonDeployment, err)
	if applied.Notice != "" {
		report.Notice(reason.NameTaken, applied.Notice)
	}
	if applied.Object == nil {
		return workload.Deployed{Unknown: before.Deployment != nil}
	}
	after := workload.Deployed{Deployment: applied.Object, Pods: before.Pods, EndedPods: before.EndedPods}
	if before.Deployment == nil && !applied.Created {
		after = d.withPods(ctx, applied.Object, report)
	}
	after = d.diagnose(ctx, after, report)
	// Without this event, Kubeflow's web apps show a failing pod as an endless wait.
	if why := after.Diagnosis.WarningReason(); why != "" {
		report.Warn(why, after.Diagnosis.Message)
	}
	return after
}

// keep only marks the Deployment, so that it is watched.
func (d *Deployments) keep(ctx context.Context, owner client.Object, report *reconciler.Report) workload.Deployed {
	deployed := d.Observe(ctx, owner, report)
	if deployed.Deployment != nil {
		_, err := d.set.Update(ctx, owner, deployed.Deployment, func(*appsv1.Deployment) bool { return false })
		report.Fail(reasonDeployment, err)
	}
	return deployed
}

// Observe reads the owner's Deployment and its pods.
func (d *Deployments) Observe(ctx context.Context, owner client.Object, report *reconciler.Report) workload.Deployed {
	return d.diagnose(ctx, d.observe(ctx, owner, report), report)
}

func (d *Deployments) diagnose(ctx context.Context, deployed workload.Deployed, report *reconciler.Report) workload.Deployed {
	if deployed.Deployment != nil && !deployed.Unknown {
		observed := diagnosis.Workload{Stopped: deployed.IsStopped(), Refusal: deployed.Refusal(), Pods: slices.Concat(deployed.Pods, deployed.EndedPods)}
		deployed.Diagnosis = d.pods.Diagnose(ctx, observed, nil, report)
	}
	return deployed
}

func (d *Deployments) observe(ctx context.Context, owner client.Object, report *reconciler.Report) workload.Deployed {
	existing, err := d.set.List(ctx, owner)
	if err != nil || len(existing) == 0 {
		report.Fail(reasonDeployment, err)
		return workload.Deployed{Unknown: err != nil}
	}
	return d.withPods(ctx, existing[0], report)
}

func (d *Deployments) withPods(ctx context.Context, live *appsv1.Deployment, report *reconciler.Report) workload.Deployed {
	reader := d.server
	if workload.AllPodsHaveLabel(live, d.podLabel) {
		reader = d.cache
	}
	var selected corev1.PodList
	if err := reader.List(ctx, &selected, client.InNamespace(live.Namespace), client.MatchingLabels(live.Spec.Selector.MatchLabels)); err != nil {
		report.Fail("PodUnknown", fmt.Errorf("list the pods of Deployment %s: %w", live.Name, err))
		return workload.Deployed{Unknown: true, Deployment: live}
	}
	return workload.NewDeployed(live, selected.Items, d.pods.HoldsNoWork)
}
