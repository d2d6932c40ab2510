package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/cluster"
)

const (
	// Among 10,000 Services, the API server creates only about ten more a second.
	arrivalPeriod = 400 * time.Millisecond
	maxArrivals   = 300
)

// measureLarge prints how the baseline grows, and how new Notebooks fare during a restart.
func measureLarge(ctx context.Context, small row) error {
	return withServer(ctx, func(server *server) error {
		progress("Creating %d Notebooks", *large)
		if _, err := server.createOwners(ctx, baseline.kind, "team", *large); err != nil {
			return err
		}
		first, err := server.run(ctx, baseline, *large, profile("large"))
		if err != nil {
			return err
		}
		fmt.Printf("\n| %d Notebooks, sidecar | |\n|---|---|\n| Start to all routed | %.0f s, %.1f × the time of %d |\n| Peak memory | %.0f MiB |\n",
			*large, first.took.Seconds(), first.took.Seconds()/small.first.took.Seconds(), *size, first.peakMiB)

		arrivals := &arrivals{server: server}
		restart, err := server.run(ctx, baseline, *large, arrivals.create)
		if err != nil {
			return err
		}
		waits, err := arrivals.waits()
		if err != nil {
			return err
		}
		fmt.Printf("| A restart: caches filled, all re-read | %.0f s, %.0f s; %.0f MiB |\n| A new Notebook routed meanwhile | median %.2f s, p99 %.2f s, of %d |\n",
			arrivals.synced.Seconds(), arrivals.reread.Seconds(), restart.peakMiB, waits[len(waits)/2].Seconds(), waits[len(waits)*99/100].Seconds(), len(waits))

		if err := server.createPods(ctx); err != nil {
			return err
		}
		running, err := server.run(ctx, baseline, *large, profile("large-running"))
		if err == nil {
			fmt.Printf("| Peak memory with a running Pod for each | %.0f MiB |\n", running.peakMiB)
		}
		return err
	})
}

// arrivals are Notebooks that users create while a restarted controller re-reads the others.
type arrivals struct {
	*server
	controller     *cluster.Controller
	created        map[string]time.Time // by the name of the route
	synced, reread time.Duration
}

func (a *arrivals) create(ctx context.Context, controller *cluster.Controller, _ string) error {
	a.controller, a.created = controller, map[string]time.Time{}
	return wait.PollUntilContextTimeout(ctx, arrivalPeriod, runTimeout, true, func(ctx context.Context) (bool, error) {
		done, left, err := backlog(ctx, controller)
		if err != nil || done == 0 {
			return false, err
		}
		if a.reread = time.Since(controller.Started); a.synced == 0 {
			a.synced = a.reread
		} else if done >= *large && left <= 1 || len(a.created) == maxArrivals {
			return true, nil
		}
		name := fmt.Sprintf("new-%d", len(a.created))
		a.created["notebook-"+namespaceOf("team", 0)+"-"+name] = time.Now()
		_, err = a.createOwner(ctx, baseline.kind, namespaceOf("team", 0), name)
		return false, err
	})
}

// waits returns, sorted, how long each took from the user's request to its stored route.
func (a *arrivals) waits() ([]time.Duration, error) {
	writes, err := a.writesOf(a.controller)
	var waits []time.Duration
	for _, write := range writes {
		if asked, found := a.created[write.ObjectRef.Name]; found && write.Verb == "create" {
			waits = append(waits, write.StageTimestamp.Sub(asked))
		}
	}
	if len(waits) != len(a.created) {
		err = errors.Join(err, fmt.Errorf("%d routes were created for %d new Notebooks", len(waits), len(a.created)))
	}
	slices.Sort(waits)
	return waits, err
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
