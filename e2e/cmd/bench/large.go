package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/node"
)

const (
	// Among 10,000 Services, the API server creates only about ten more a second.
	arrivalPeriod = 400 * time.Millisecond
	// One restart is too short for a hundred arrivals.
	restarts = 5
)

// measureLarge prints how the baseline grows, and how new Notebooks fare during a restart.
func measureLarge(ctx context.Context, small row) error {
	return withServer(ctx, bare, func(server *server) error {
		progress("Creating %d Notebooks", *large)
		owners, err := server.createOwners(ctx, baseline, "team", *large)
		if err != nil {
			return err
		}
		first, err := server.run(ctx, baseline, *large, profile("large", startProfileTime))
		if err != nil {
			return err
		}
		times := func(measured, base time.Duration) string {
			return fmt.Sprintf("%.0f s, %.1f × that of the run with %d", measured.Seconds(), measured.Seconds()/base.Seconds(), *size)
		}
		fmt.Printf("\n| %d Notebooks, sidecar | |\n|---|---|\n", *large)
		printRow("Start to all routed", "%s", times(first.took, small.first.took))
		printRow("CPU time", "%s", times(first.cpu, small.first.cpu))
		printRow("Anonymous memory", "%.0f MiB", first.anonymousMiB)

		if err := server.createPods(ctx); err != nil {
			return err
		}
		running, err := server.run(ctx, baseline, *large, profile("large-running", startProfileTime))
		if err != nil {
			return err
		}
		printRow("Anonymous memory of the first start with a running Pod for each", "%.0f MiB", running.anonymousMiB)
		if err := server.measureRestarts(ctx); err != nil {
			return err
		}

		// The floor goes last, since a controller would reconcile its owners too.
		sample := owners[:min(*size, *large)]
		floor, err := server.prepareFloor(ctx, baseline, sample)
		if err != nil {
			return err
		}
		took, err := floor.time(ctx)
		if err == nil {
			printRow(fmt.Sprintf("The last %d", len(sample)), "%s", times(first.tookForLast(len(sample)*len(first.writes) / *large), small.first.took))
			printRow(fmt.Sprintf("The floor for %d more", len(sample)), "%s", times(took, small.floor))
		}
		return err
	})
}

// measureRestarts prints the worst of each figure, and the waits of all arrivals together.
func (s *server) measureRestarts(ctx context.Context) error {
	var synced, reread time.Duration
	var anonymousMiB float64
	var waits []time.Duration
	for range restarts {
		arrivals := &arrivals{server: s}
		restart, err := s.run(ctx, baseline, *large, arrivals.create)
		if err != nil {
			return err
		}
		waited, err := arrivals.waits(restart.writes)
		if err != nil {
			return err
		}
		synced, reread, anonymousMiB = max(synced, arrivals.synced), max(reread, arrivals.reread), max(anonymousMiB, restart.anonymousMiB)
		waits = append(waits, waited...)
	}
	slices.Sort(waits)
	printRow("A restart with all running: caches synced, all re-read", "%.0f s, %.0f s", synced.Seconds(), reread.Seconds())
	printRow("Its anonymous memory", "%.0f MiB", anonymousMiB)
	printRow("A new Notebook routed meanwhile", "median %.2f s, p99 %.2f s, of %d", waits[len(waits)/2].Seconds(), waits[len(waits)*99/100].Seconds(), len(waits))
	return nil
}

func printRow(name, format string, args ...any) {
	fmt.Printf("| %s | %s |\n", name, fmt.Sprintf(format, args...))
}

// arrivals are Notebooks that users create while a restarted controller re-reads the others.
type arrivals struct {
	*server
	created        map[string]time.Time // by the name of the route
	synced, reread time.Duration
}

func (a *arrivals) create(ctx context.Context, controller *cluster.Controller, _ string) error {
	a.created = map[string]time.Time{}
	return wait.PollUntilContextTimeout(ctx, arrivalPeriod, runTimeout, true, func(ctx context.Context) (bool, error) {
		done, left, err := backlog(ctx, controller)
		if err != nil || done == 0 {
			return false, err
		}
		if a.reread = time.Since(controller.Started); a.synced == 0 {
			a.synced = a.reread
		} else if done >= *large && left <= 1 {
			return true, nil
		}
		name := fmt.Sprintf("new-%d-%d", controller.PID(), len(a.created))
		a.created["notebook-"+namespaceOf("team", 0)+"-"+name] = time.Now()
		_, err = a.createOwner(ctx, baseline, namespaceOf("team", 0), name)
		return false, err
	})
}

// waits returns how long each took from the user's request to its stored route.
func (a *arrivals) waits(writes []cluster.Request) (waits []time.Duration, err error) {
	for _, write := range writes {
		if asked, found := a.created[write.ObjectRef.Name]; found && write.Verb == "create" {
			waits = append(waits, write.StageTimestamp.Sub(asked))
		}
	}
	if len(waits) != len(a.created) {
		return nil, fmt.Errorf("%d routes were created for %d new Notebooks", len(waits), len(a.created))
	}
	return waits, nil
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
