package apply

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/children"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/host"
	"github.com/kubeflowrouting/kubeflow-routing/internal/kueue"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload/podwatch"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

const reasonStatefulSet = "StatefulSetFailed"

// StatefulSets applies the servers of one kind of owner.
type StatefulSets struct {
	*owned.Set[*appsv1.StatefulSet]
	client       client.Client
	server       client.Reader
	pods         *podwatch.Watch
	defaultProbe bool
}

// NewStatefulSets needs a manager that caches the servers' pods, which carry their owner's name in podLabel.
func NewStatefulSets(mgr manager.Manager, owner client.Object, kind children.Kind, podLabel string) (*StatefulSets, error) {
	set, err := owned.NewSet(withRestartGuard{mgr}, owner, &appsv1.StatefulSet{}, owned.Options{Recognize: kind.Workload, NameLabel: kind.NameLabel, ValidName: workload.CanHavePods})
	if err != nil {
		return nil, err
	}
	pods, err := podwatch.New(mgr, podLabel)
	if err != nil {
		return nil, err
	}
	pods.FollowStatefulSets(set.CachedOwner)
	return &StatefulSets{Set: set, client: mgr.GetClient(), server: mgr.GetAPIReader(), pods: pods, defaultProbe: host.Of(mgr).DefaultProbe}, nil
}

// Sources requeue an owner when its StatefulSet or pod changes, or gets a Warning.
func (s *StatefulSets) Sources() []source.Source {
	return append([]source.Source{s.Set}, s.pods.Sources()...)
}

// Run makes the owner's StatefulSet match server, without restarting a pod unless the owner asked.
func (s *StatefulSets) Run(ctx context.Context, owner client.Object, server workload.Server, report *reconciler.Report) workload.Running {
	server.DefaultProbe = s.defaultProbe
	running := s.diagnose(ctx, s.apply(ctx, owner, server, report), server.Stopped, report)
	if running.Held {
		if stale := workload.StalePath(&running.StatefulSet.Spec.Template.Spec, server.Path, owner.GetNamespace(), owner.GetName()); stale != "" {
			report.Warn("RestartNeeded", fmt.Sprintf("The pod was made for %s, in another namespace. Stop and start it, so that it answers at %s", stale, server.Path))
		}
	}
	return running
}

func (s *StatefulSets) apply(ctx context.Context, owner client.Object, server workload.Server, report *reconciler.Report) workload.Running {
	desired := server.Desired()
	running := s.stopOrAdopt(ctx, owner, false, false, report)
	if !running.Unknown && desired.ShouldReplace(running, s.pods.HoldsNoWork(running.Pod)) && s.replace(ctx, owner, running.StatefulSet, desired, report) {
		return workload.Running{Unknown: true}
	}
	if server.Stopped {
		// A stop is a patch of its own, so that no other change can get it rejected.
		running = s.stopOrAdopt(ctx, owner, true, false, report)
	}
	if running.Unknown || server.Stopped && running.StatefulSet != nil && !workload.IsStopped(running.StatefulSet) {
		return running
	}
	if !server.Stopped && running.QueuedPodIsEnding() {
		return running
	}
	if running.NeedsValidName() {
		if err := s.Delete(ctx, owner, running.StatefulSet); err != nil {
			report.Fail(reasonStatefulSet, err)
			return running
		}
	}

	child := func(withOwnerLabels bool) owned.Child[*appsv1.StatefulSet] {
		return owned.Child[*appsv1.StatefulSet]{
			Desired: desired.New(),
			Copy: func(_, target *appsv1.StatefulSet) bool {
				return desired.CopyTo(target, workload.CopyOptions{Replaceable: s.isReplaceable(ctx, target), OwnerLabels: withOwnerLabels})
			},
		}
	}
	applied, err := s.Apply(ctx, owner, child(true))
	if live := running.StatefulSet; reconciler.Rejected(err) && live != nil && workload.IsStopped(live) {
		if running.StopIsUnfinished() {
			// Admission may accept the same update once the last pod has gone.
			report.RecheckIn(unfinishedStopRetry)
			return running
		}
		if kueue.Refused(err) && s.replace(ctx, owner, live, desired, report) {
			return workload.Running{Unknown: true}
		}
	}
	report.Fail(reasonStatefulSet, err)
	if applied.Object != nil && reconciler.Rejected(err) && desired.HasOwnerLabels() && workload.IsStopped(applied.Object) {
		// A label that admission refuses to change must not keep the server from starting.
		applied, err = s.Apply(ctx, owner, child(false))
		report.Fail(reasonStatefulSet, err)
	}
	if applied.Notice != "" {
		report.Notice(reason.NameTaken, applied.Notice)
	}
	if applied.Object == nil {
		return workload.Running{Unknown: running.StatefulSet != nil, CreateFailed: running.StatefulSet == nil}
	}
	running = s.observe(ctx, applied.Object, report)
	running.Created = applied.Created
	running.Held = !server.Stopped && !applied.Created && desired.TemplateDiffers(applied.Object)
	if running.PodBlocksRollout() {
		report.Fail("PodNotReplaced", s.deletePod(ctx, running.Pod))
	}
	return running
}

// Keep is for an owner whose spec is invalid. It changes nothing, except to honour a stop and to
// adopt a StatefulSet that was restored, which would otherwise outlive its owner.
func (s *StatefulSets) Keep(ctx context.Context, owner client.Object, stopped bool, report *reconciler.Report) workload.Running {
	return s.diagnose(ctx, s.stopOrAdopt(ctx, owner, stopped, true, report), stopped, report)
}

func (s *StatefulSets) diagnose(ctx context.Context, running workload.Running, stopped bool, report *reconciler.Report) workload.Running {
	if running.Unknown {
		return running
	}
	observed := diagnosis.Workload{Stopped: stopped, Outdated: running.PodIsOutdated()}
	if running.Pod != nil {
		observed.Pods = []*corev1.Pod{running.Pod}
		// A pod that is about to be replaced says nothing of the corrected spec.
		if !observed.Outdated {
			running.NeverReadySince = s.pods.NeverReadySince(running.Pod)
		}
	}
	running.Diagnosis = s.pods.Diagnose(ctx, observed, running.StatefulSet, report)
	running.Diagnosis = s.withQueueCause(ctx, running, report)
	return running
}

// stopOrAdopt reads the owner's StatefulSets, stops them if stopped is set, and adopts them if adopt is.
func (s *StatefulSets) stopOrAdopt(ctx context.Context, owner client.Object, stopped, adopt bool, report *reconciler.Report) workload.Running {
	existing, err := s.List(ctx, owner)
	if err != nil || len(existing) == 0 {
		report.Fail(reasonStatefulSet, err)
		return workload.Running{Unknown: err != nil}
	}
	for i, live := range existing {
		if (!stopped || workload.IsStopped(live)) && (!adopt || metav1.IsControlledBy(live, owner)) {
			continue
		}
		if stopped && workload.StopsByDeletion(live) {
			// If that is refused, scaling still stops the pod.
			if err := s.Delete(ctx, owner, live); err == nil {
				return workload.Running{Unknown: true}
			}
		}
		applied, err := s.Update(ctx, owner, live, func(target *appsv1.StatefulSet) bool { return stopped && workload.Stop(target) })
		if stopped && applied.Object != nil && !workload.IsStopped(applied.Object) {
			err = s.stopPastWebhooks(ctx, applied.Object, err)
		}
		report.Fail(reasonStatefulSet, err)
		if applied.Object != nil {
			existing[i] = applied.Object
		}
	}
	return s.observe(ctx, existing[0], report)
}

func (s *StatefulSets) observe(ctx context.Context, live *appsv1.StatefulSet, report *reconciler.Report) workload.Running {
	pod, err := s.podOf(ctx, live)
	report.Fail("PodUnknown", err)
	return workload.Running{Unknown: err != nil, StatefulSet: live, Pod: pod}
}

func (s *StatefulSets) podOf(ctx context.Context, live *appsv1.StatefulSet) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: live.Namespace, Name: workload.PodName(live)}, pod); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return pod, nil
}

func (s *StatefulSets) isReplaceable(ctx context.Context, live *appsv1.StatefulSet) bool {
	pod, err := s.podOf(ctx, live)
	return workload.IsReplaceable(live, err == nil && s.pods.HoldsNoWork(pod))
}

// deletePod deletes only the version that was read, so a pod that has become ready since then stays.
func (s *StatefulSets) deletePod(ctx context.Context, pod *corev1.Pod) error {
	err := s.client.Delete(ctx, pod.DeepCopy(), client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("delete the outdated pod %s: %w", pod.Name, err)
	}
	return nil
}
