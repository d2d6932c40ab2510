package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/children"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

const reasonDeployment = "DeploymentFailed"

// Deployments applies the viewers of one kind of owner.
type Deployments struct {
	set           *owned.Set[*appsv1.Deployment]
	cache, server client.Reader
	podLabel      string
	pods          *podWatch
}

// NewDeployments needs a manager that caches the viewers' pods, which carry their owner's name in
// podLabel. The pods of a Deployment that was taken over without that label are read uncached.
func NewDeployments(mgr manager.Manager, owner client.Object, kind children.Kind, podLabel string) (*Deployments, error) {
	set, err := owned.NewSet(mgr, owner, &appsv1.Deployment{}, owned.Options{Recognize: kind.Workload})
	pods, podsErr := newPodWatch(mgr, podLabel)
	return &Deployments{set: set, cache: mgr.GetClient(), server: mgr.GetAPIReader(), podLabel: podLabel, pods: pods}, errors.Join(err, podsErr)
}

// Sources requeue an owner when its Deployment or a cached pod changes, or that pod gets a Warning.
func (d *Deployments) Sources() []source.Source {
	return append([]source.Source{d.set}, d.pods.sources...)
}

// Run makes the owner's Deployment match viewer, as far as that restarts no pod unasked.
func (d *Deployments) Run(ctx context.Context, owner client.Object, viewer Viewer, report *reconciler.Report) Deployed {
	before := d.observe(ctx, owner, report)
	if before.Unknown {
		return before
	}
	wanted := d.choose(ctx, owner, viewer, before, report)
	applied, err := d.set.Apply(ctx, owner, owned.Child[*appsv1.Deployment]{
		Desired: viewer.initial(wanted),
		Copy: func(_, target *appsv1.Deployment) bool {
			// The pods were read for one Deployment, and say nothing of one that is adopted just now.
			observed := before.Deployment != nil && before.Deployment.UID == target.UID
			return viewer.copy(wanted, target, observed && Deployed{Deployment: target, holdNoWork: before.holdNoWork}.replaceable())
		},
	})
	report.Fail(reasonDeployment, err)
	if applied.Notice != "" {
		report.Notice(reason.NameTaken, applied.Notice)
	}
	if !applied.Exists {
		return Deployed{Unknown: before.Deployment != nil}
	}
	after := Deployed{Deployment: applied.Object, Pods: before.Pods}
	if before.Deployment == nil && !applied.Created {
		after = d.withPods(ctx, applied.Object, report)
	}
	after = d.diagnose(ctx, after, report)
	after.warnOfPods(report)
	return after
}

// Keep is for an owner whose spec gives no pod. It only marks the Deployment, so that it is watched.
func (d *Deployments) Keep(ctx context.Context, owner client.Object, report *reconciler.Report) Deployed {
	deployed := d.Observe(ctx, owner, report)
	if deployed.Deployment != nil {
		_, err := d.set.Update(ctx, owner, deployed.Deployment, func(*appsv1.Deployment) bool { return false })
		report.Fail(reasonDeployment, err)
	}
	return deployed
}

// Observe reads the owner's Deployment and its pods.
func (d *Deployments) Observe(ctx context.Context, owner client.Object, report *reconciler.Report) Deployed {
	return d.diagnose(ctx, d.observe(ctx, owner, report), report)
}

func (d *Deployments) diagnose(ctx context.Context, deployed Deployed, report *reconciler.Report) Deployed {
	if deployed.Deployment != nil && !deployed.Unknown {
		deployed.Diagnosis = d.pods.diagnose(ctx, diagnosis.Workload{Stopped: deployed.scaledToZero(), Refusal: deployed.Refusal(), Pods: deployed.Pods}, nil, report)
	}
	return deployed
}

func (d *Deployments) observe(ctx context.Context, owner client.Object, report *reconciler.Report) Deployed {
	existing, err := d.set.List(ctx, owner)
	if err != nil || len(existing) == 0 {
		report.Fail(reasonDeployment, err)
		return Deployed{Unknown: err != nil}
	}
	return d.withPods(ctx, existing[0], report)
}

func (d *Deployments) withPods(ctx context.Context, live *appsv1.Deployment, report *reconciler.Report) Deployed {
	// In a rollout, the older pods may lack the label that the template has gained.
	reader := d.server
	if live.Spec.Selector.MatchLabels[d.podLabel] != "" || live.Spec.Template.Labels[d.podLabel] != "" && !rollingOut(live) {
		reader = d.cache
	}
	var selected corev1.PodList
	if err := reader.List(ctx, &selected, client.InNamespace(live.Namespace), client.MatchingLabels(live.Spec.Selector.MatchLabels)); err != nil {
		report.Fail("PodUnknown", fmt.Errorf("list the pods of Deployment %s: %w", live.Name, err))
		return Deployed{Unknown: true, Deployment: live}
	}
	deployed := Deployed{Deployment: live, holdNoWork: true}
	for i := range selected.Items {
		if pod := &selected.Items[i]; pod.DeletionTimestamp == nil && madeBy(live, pod) {
			deployed.Pods = append(deployed.Pods, pod)
			deployed.holdNoWork = deployed.holdNoWork && d.pods.holdsNoWork(pod)
		}
	}
	slices.SortFunc(deployed.Pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return deployed
}

// madeBy goes by the name of the pod's ReplicaSet, since a selector can match other pods as well.
func madeBy(live *appsv1.Deployment, pod *corev1.Pod) bool {
	ref := metav1.GetControllerOfNoCopy(pod)
	return ref != nil && ref.Kind == "ReplicaSet" && ref.Name == live.Name+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
}
