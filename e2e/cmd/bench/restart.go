package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

// With the default of a minute, a round of probes costs the same and takes longer to measure.
const probePeriod = 5 * time.Second

var elected = []string{"--leader-elect", "--leader-election-namespace=default"}

// runPods gives each Notebook a ready pod, and has the controller write the statuses.
func (s *site) runPods(ctx context.Context) error {
	if err := s.createPods(ctx); err != nil {
		return err
	}
	_, err := s.run(ctx, s.of, len(s.owners), nil)
	return err
}

// runMany routes the Notebooks and runs their pods. It makes their Services itself, without an address.
func (s *site) runMany(ctx context.Context) error {
	err := inParallel(ctx, len(s.owners), func(i int) error {
		owner := s.owners[i]
		return s.Create(ctx, manifest("service", owner.GetNamespace(), owner.GetName(), "UID", string(owner.GetUID())))
	})
	if err != nil {
		return err
	}
	progress("Routing %d Notebooks", len(s.owners))
	if _, err := s.run(ctx, s.of, len(s.owners), nil); err != nil {
		return err
	}
	return s.runPods(ctx)
}

// compareLargeRestarts gives the builds one server, since filling it takes minutes. So they do not take turns.
func compareLargeRestarts(ctx context.Context, builds []build, results *table) (err error) {
	s, err := newSite(ctx, baseline, today, *large)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	if err := s.runMany(ctx); err != nil {
		return err
	}
	for _, b := range slices.Backward(builds) {
		if b != s.build {
			// It first rewrites the routes and statuses in its own way.
			s.build, s.Checkout = b, b.checkout
			if _, err := s.run(ctx, s.of, len(s.owners), nil); err != nil {
				return err
			}
		}
		for range *runs {
			add := func(row string, sample float64) { results.add(fmt.Sprint(*large, " Notebooks: ", row), b.name, sample) }
			if err := s.restart(ctx, false, add); err != nil {
				return err
			}
		}
	}
	return nil
}

// restart starts a leader for the running Notebooks, of which one was stopped while no controller ran. It then
// hands over to a standby.
func (s *site) restart(ctx context.Context, culls bool, add func(row string, sample float64)) (err error) {
	settings := elected
	var probes *atomic.Int64
	if culls {
		var culling []string
		culling, probes = s.startJupyter()
		settings = slices.Concat(elected, culling, []string{fmt.Sprint("IDLENESS_CHECK_PERIOD=", probePeriod)})
	}
	stopped, err := s.stopOne(ctx)
	if err != nil {
		return err
	}
	leader, profiler, err := s.start(ctx, s.of, settings...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, leader.Stop()) }()

	var used usage
	if err := s.awaitIdle(ctx, leader, len(s.owners), &used); err != nil {
		return err
	}
	scaled, err := s.awaitWrite(ctx, leader, "statefulsets", stopped)
	if err != nil {
		return err
	}
	add("from a restart to a Stop acted on, s", scaled.Sub(leader.Started).Seconds())
	if culls {
		round, err := s.probeRound(ctx, leader, probes, &used)
		if err != nil {
			return err
		}
		add("CPU to probe each once, a minute's work by default, s", round.Seconds())
	}
	add("anonymous memory after a restart with all running, MiB", used.anonymousMiB)
	if save := profile(fmt.Sprint("running-", s.of.mode, "-", s.name), time.Second); save != nil {
		if err := save(ctx, leader, profiler); err != nil {
			return err
		}
	}
	handover, err := s.handOver(ctx, leader, settings)
	if err == nil {
		add("handover to a standby, s", handover.Seconds())
	}
	return err
}

// stopOne takes Notebooks from the middle of the order in which they are listed.
func (s *site) stopOne(ctx context.Context) (name string, _ error) {
	s.stops++
	owner := s.owners[(namespaces/2+s.stops*(namespaces+1))%len(s.owners)]
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "2026-01-01T00:00:00Z"}}}`, notebookv1.StopAnnotation)
	return owner.GetName(), s.Client.Patch(ctx, owner.DeepCopy(), client.RawPatch(types.MergePatchType, patch))
}

// probeRound returns the CPU time of as many probes as there are servers, after the first ones.
func (s *site) probeRound(ctx context.Context, controller *cluster.Controller, probes *atomic.Int64, used *usage) (time.Duration, error) {
	servers := int64(len(s.owners) - s.stops)
	await := func(count int64) error {
		return wait.PollUntilContextTimeout(ctx, pollPeriod, time.Minute, true, func(context.Context) (bool, error) {
			return probes.Load() >= count, used.sample(controller)
		})
	}
	if err := await(servers); err != nil {
		return 0, fmt.Errorf("wait for the first probes: %w", err)
	}
	// The first probes are followed by writes, which take seconds on a busy machine.
	if err := errors.Join(sleep(ctx, 2*probePeriod), used.sample(controller)); err != nil {
		return 0, err
	}
	cpuBefore, probesBefore := used.cpu, probes.Load()
	if err := await(probesBefore + servers); err != nil {
		return 0, fmt.Errorf("wait for a round of probes: %w", err)
	}
	return (used.cpu - cpuBefore) * time.Duration(servers) / time.Duration(probes.Load()-probesBefore), nil
}

// handOver ends the leader, and times the standby's write for a Notebook that is stopped right then.
func (s *site) handOver(ctx context.Context, leader *cluster.Controller, settings []string) (_ time.Duration, err error) {
	standby, _, err := s.start(ctx, s.of, settings...)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, standby.Stop()) }()
	if err := awaitCalm(ctx, standby); err != nil {
		return 0, err
	}
	signalled := time.Now()
	if err := leader.Stop(); err != nil {
		return 0, err
	}
	stopped, err := s.stopOne(ctx)
	if err != nil {
		return 0, err
	}
	scaled, err := s.awaitWrite(ctx, standby, "statefulsets", stopped)
	return scaled.Sub(signalled), err
}

// awaitCalm returns once a standby has filled its caches, if it fills any.
func awaitCalm(ctx context.Context, standby *cluster.Controller) error {
	var used usage
	return wait.PollUntilContextTimeout(ctx, time.Second, runTimeout, true, func(context.Context) (bool, error) {
		before := used.cpu
		err := used.sample(standby)
		return before > 0 && used.cpu-before < 30*time.Millisecond, err
	})
}

func (s *server) awaitWrite(ctx context.Context, controller *cluster.Controller, resource, name string) (at time.Time, err error) {
	err = wait.PollUntilContextTimeout(ctx, pollPeriod, runTimeout, true, func(context.Context) (bool, error) {
		writes, err := s.writesOf(controller)
		i := slices.IndexFunc(writes, func(w cluster.Request) bool { return w.ObjectRef.Resource == resource && w.ObjectRef.Name == name })
		if i >= 0 {
			at = writes[i].StageTimestamp
		}
		return i >= 0, err
	})
	return at, err
}

// createPods gives each StatefulSet a pod, with the status that a kubelet reports for a ready one.
func (s *server) createPods(ctx context.Context) error {
	var servers appsv1.StatefulSetList
	if err := s.Client.List(ctx, &servers); err != nil {
		return err
	}
	return inParallel(ctx, len(servers.Items), func(i int) error {
		owner, now := &servers.Items[i], metav1.Now()
		pod := &corev1.Pod{ObjectMeta: owner.Spec.Template.ObjectMeta, Spec: owner.Spec.Template.Spec}
		pod.Namespace, pod.Name = owner.Namespace, owner.Name+"-0"
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))}
		if err := s.Client.Create(ctx, pod); err != nil {
			return err
		}
		if err := node.Capture(ctx, s.Client, pod); err != nil {
			return err
		}
		pod.Status.Phase, pod.Status.StartTime, pod.Status.PodIP = corev1.PodRunning, &now, "127.0.0.1"
		for _, condition := range []corev1.PodConditionType{
			corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled,
		} {
			pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: now})
		}
		container := pod.Spec.Containers[0]
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
			Name: container.Name, Image: container.Image, ImageID: fmt.Sprintf("%s@sha256:%064x", container.Image, i), ContainerID: fmt.Sprintf("containerd://%064x", i),
			Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}, Resources: &container.Resources,
		}}
		return s.Client.Status().Update(ctx, pod)
	})
}
