package workload

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/children"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/reason"
)

// A pod's controller-revision-hash label is the StatefulSet's name and up to 11 more characters.
// The API server admits a longer name, and then no pod can be created.
const maxStatefulSetName = validation.DNS1123LabelMaxLength - 11

const reasonStatefulSet = "StatefulSetFailed"

// HeldMessage tells a user of [Running.Held].
const HeldMessage = "A change to the pod waits for its next start"

// Running is a server as the cluster has it.
type Running struct {
	// Unknown says that it could not be read, so that nothing should be concluded from the rest.
	Unknown bool
	// StatefulSet and Pod are nil if there is none.
	StatefulSet *appsv1.StatefulSet
	Pod         *corev1.Pod
	Diagnosis   diagnosis.Diagnosis
	// NeverReadySince is since when a pod that holds no work has failed to start, and otherwise zero.
	NeverReadySince time.Time
	// Held says that the pod keeps an older template until its next start.
	Held bool
	// Created and CreateFailed tell of an attempt to create the StatefulSet.
	Created, CreateFailed bool
}

// StatefulSets applies the servers of one kind of owner.
type StatefulSets struct {
	*owned.Set[*appsv1.StatefulSet]
	client client.Client
	pods   *podWatch
}

// NewStatefulSets needs a manager that caches the servers' pods, which carry their owner's name in podLabel.
func NewStatefulSets(mgr manager.Manager, owner client.Object, kind children.Kind, podLabel string) (*StatefulSets, error) {
	set, err := owned.NewSet(mgr, owner, &appsv1.StatefulSet{}, owned.Options{Recognize: kind.Workload, NameLabel: kind.NameLabel, ValidName: canHavePods})
	if err != nil {
		return nil, err
	}
	pods, err := newPodWatch(mgr, podLabel)
	if err != nil {
		return nil, err
	}
	pods.warnings.owners["StatefulSet"] = set.CachedOwner
	return &StatefulSets{Set: set, client: mgr.GetClient(), pods: pods}, nil
}

// Sources requeue an owner when its StatefulSet or pod changes, or gets a Warning.
func (s *StatefulSets) Sources() []source.Source {
	return append([]source.Source{s.Set}, s.pods.sources...)
}

func canHavePods(name string) bool {
	return len(name) <= maxStatefulSetName && len(validation.IsDNS1123Label(name)) == 0
}

// Run makes the owner's StatefulSet match server, as far as that restarts no pod unasked.
func (s *StatefulSets) Run(ctx context.Context, owner client.Object, server Server, report *reconciler.Report) Running {
	return s.diagnose(ctx, s.run(ctx, owner, server, report), server.Stopped, report)
}

func (s *StatefulSets) run(ctx context.Context, owner client.Object, server Server, report *reconciler.Report) Running {
	// A stop goes by itself, so that nothing else in the write can get it rejected.
	running := s.keep(ctx, owner, server.Stopped, false, report)
	if running.Unknown || server.Stopped && running.StatefulSet != nil && replicas(running.StatefulSet) > 0 {
		return running
	}
	// Kubeflow's controller makes StatefulSets under names that can never have a pod.
	if live := running.StatefulSet; live != nil && !canHavePods(live.Name) && running.Pod == nil && live.Status.Replicas == 0 && replicas(live) > 0 {
		if err := s.Delete(ctx, owner, live); err != nil {
			report.Fail(reasonStatefulSet, err)
			return running
		}
	}

	wanted := newTemplate(server.Template, server.Inputs)
	child := func(withOwnerLabels bool) owned.Child[*appsv1.StatefulSet] {
		return owned.Child[*appsv1.StatefulSet]{
			Desired: server.initial(wanted),
			Copy: func(_, target *appsv1.StatefulSet) bool {
				return server.copy(wanted, target, s.replaceable(ctx, target), withOwnerLabels)
			},
		}
	}
	applied, err := s.Apply(ctx, owner, child(true))
	if reconciler.Rejected(err) && s.makeWay(ctx, owner, running, wanted, server.initial(wanted), report) {
		return Running{Unknown: true} // the deletion requeues the owner
	}
	report.Fail(reasonStatefulSet, err)
	if applied.Exists && reconciler.Rejected(err) && len(server.OwnerLabels) > 0 && replicas(applied.Object) == 0 {
		// A label that admission refuses to change must not keep the server from starting.
		applied, err = s.Apply(ctx, owner, child(false))
		report.Fail(reasonStatefulSet, err)
	}
	if applied.Notice != "" {
		report.Notice(reason.NameTaken, applied.Notice)
	}
	if !applied.Exists {
		return Running{Unknown: running.StatefulSet != nil, CreateFailed: running.StatefulSet == nil}
	}
	running = s.observe(ctx, applied.Object, report)
	running.Created = applied.Created
	running.Held = !server.Stopped && !applied.Created && wanted.differs(&applied.Object.ObjectMeta, &applied.Object.Spec.Template)
	report.Fail("PodNotReplaced", s.replaceStuckPod(ctx, running))
	return running
}

// Keep is for an owner whose spec gives no pod. It changes nothing, except to honour a stop and to
// adopt a StatefulSet that was restored, which would otherwise outlive its owner.
func (s *StatefulSets) Keep(ctx context.Context, owner client.Object, stopped bool, report *reconciler.Report) Running {
	return s.diagnose(ctx, s.keep(ctx, owner, stopped, true, report), stopped, report)
}

func (s *StatefulSets) diagnose(ctx context.Context, running Running, stopped bool, report *reconciler.Report) Running {
	if running.Unknown {
		return running
	}
	workload := diagnosis.Workload{Stopped: stopped, Outdated: running.outdated()}
	if running.Pod != nil {
		workload.Pods = []*corev1.Pod{running.Pod}
		// A pod that is about to be replaced says nothing of the corrected spec.
		if !workload.Outdated {
			running.NeverReadySince, _ = s.pods.history.Unused(running.Pod, time.Now())
		}
	}
	running.Diagnosis = s.pods.diagnose(ctx, workload, running.StatefulSet, report)
	return running
}

func (s *StatefulSets) keep(ctx context.Context, owner client.Object, stopped, adopt bool, report *reconciler.Report) Running {
	existing, err := s.List(ctx, owner)
	if err != nil || len(existing) == 0 {
		report.Fail(reasonStatefulSet, err)
		return Running{Unknown: err != nil}
	}
	for i, live := range existing {
		if (!stopped || replicas(live) == 0) && (!adopt || metav1.IsControlledBy(live, owner)) {
			continue
		}
		applied, err := s.Update(ctx, owner, live, func(target *appsv1.StatefulSet) bool { return stopped && scale(target, 0) })
		if report.Fail(reasonStatefulSet, err); applied.Exists {
			existing[i] = applied.Object
		}
	}
	return s.observe(ctx, existing[0], report)
}

func (s *StatefulSets) observe(ctx context.Context, live *appsv1.StatefulSet, report *reconciler.Report) Running {
	pod, err := s.podOf(ctx, live)
	report.Fail("PodUnknown", err)
	return Running{Unknown: err != nil, StatefulSet: live, Pod: pod}
}

func (s *StatefulSets) podOf(ctx context.Context, live *appsv1.StatefulSet) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: live.Namespace, Name: podName(live)}, pod); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return pod, nil
}

func podName(live *appsv1.StatefulSet) string { return live.Name + "-0" }

// replaceable needs both the pod and the StatefulSet to say that no work is at stake, as either
// cache may lag.
func (s *StatefulSets) replaceable(ctx context.Context, live *appsv1.StatefulSet) bool {
	pod, err := s.podOf(ctx, live)
	return replicas(live) == 0 || err == nil && s.pods.holdsNoWork(pod) && live.Status.ReadyReplicas == 0
}

// replaceStuckPod deletes an unready pod of an old revision. The StatefulSet controller would wait
// for it to become ready first, so a corrected image would never be used.
func (s *StatefulSets) replaceStuckPod(ctx context.Context, running Running) error {
	live, pod := running.StatefulSet, running.Pod
	if pod == nil || pod.DeletionTimestamp != nil || IsReady(pod) || !metav1.IsControlledBy(pod, live) ||
		live.Status.ObservedGeneration != live.Generation || !rollsByItself(live) ||
		pod.Labels[appsv1.ControllerRevisionHashLabelKey] == live.Status.UpdateRevision {
		return nil
	}
	err := s.client.Delete(ctx, pod.DeepCopy(), client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("delete the outdated pod %s: %w", pod.Name, err)
	}
	return nil
}

func rollsByItself(live *appsv1.StatefulSet) bool {
	strategy := live.Spec.UpdateStrategy
	return strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType &&
		(strategy.RollingUpdate == nil || ptr.Deref(strategy.RollingUpdate.Partition, 0) == 0)
}
