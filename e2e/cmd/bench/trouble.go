package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const (
	stalledProfile   = "stalled"
	stalledNotebooks = 60
	crashLoopTime    = 3 * time.Minute
	timeToCrash      = 2 * time.Second
)

// stall creates Notebooks in a namespace whose webhook never answers.
func (f *fleet) stall(ctx context.Context) error {
	silent, err := net.Listen("tcp", net.JoinHostPort(process.Loopback, "0"))
	if err != nil {
		return err
	}
	f.OnStop(silent.Close)
	err = errors.Join(f.Create(ctx, manifest("webhook", stalledProfile, "silent", "ADDRESS", silent.Addr().String())), f.Create(ctx, manifest("namespace", stalledProfile, "")))
	if err == nil {
		err = sleep(ctx, time.Second) // the API server does not say when a new webhook is in force
	}
	for i := 0; i < stalledNotebooks && err == nil; i++ {
		err = f.createNotebook(ctx, stalledProfile, fmt.Sprint(stalled, i), false)
	}
	return err
}

// crashLoop creates a Notebook and reports its pod as a kubelet does, in the order and with the
// backoff of crash-loop.jsonl in internal/diagnosis/recorded. It returns the period of the loop.
func (f *fleet) crashLoop(ctx context.Context) (period, error) {
	c := crashingPod{client: f.Client, pod: &corev1.Pod{}, events: map[string]*corev1.Event{}}
	if err := f.createNotebook(ctx, f.otherProfile(0), crashing+"0", false); err != nil {
		return period{}, err
	}
	err := wait.PollUntilContextTimeout(ctx, podStartTime, time.Minute, false, func(ctx context.Context) (bool, error) {
		err := f.Client.Get(ctx, client.ObjectKey{Namespace: f.otherProfile(0), Name: crashing + "0-0"}, c.pod)
		return err == nil, client.IgnoreNotFound(err)
	})
	loop := period{time.Now(), time.Now().Add(crashLoopTime)}
	for backoff := time.Duration(0); err == nil && loop.has(time.Now()); backoff = max(2*backoff, 10*time.Second) {
		if err = c.runAndCrash(ctx, backoff); err == nil {
			err = sleep(ctx, min(backoff, time.Until(loop.to)))
		}
	}
	return loop, err
}

type crashingPod struct {
	client client.Client
	pod    *corev1.Pod
	status corev1.ContainerStatus
	events map[string]*corev1.Event
}

func (c *crashingPod) runAndCrash(ctx context.Context, backoff time.Duration) error {
	started := metav1.Now()
	errs := []error{
		c.event(ctx, corev1.EventTypeNormal, "Pulled"), c.event(ctx, corev1.EventTypeNormal, "Created"), c.event(ctx, corev1.EventTypeNormal, "Started"),
		c.report(ctx, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}),
		sleep(ctx, timeToCrash),
	}
	crashed := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: started, FinishedAt: metav1.Now()}}
	errs = append(errs, c.report(ctx, crashed))
	c.status.LastTerminationState = crashed
	if backoff > 0 {
		errs = append(errs, c.event(ctx, corev1.EventTypeWarning, "BackOff"), c.report(ctx, corev1.ContainerState{
			Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: fmt.Sprintf("back-off %s restarting failed container", backoff)},
		}))
	}
	c.status.RestartCount++
	return errors.Join(errs...)
}

func (c *crashingPod) report(ctx context.Context, state corev1.ContainerState) error {
	c.status.Name, c.status.State, c.status.Ready = c.pod.Spec.Containers[0].Name, state, state.Running != nil
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}
	if !c.status.Ready {
		ready.Status, ready.Reason = corev1.ConditionFalse, "ContainersNotReady"
	}
	c.pod.Status.Phase, c.pod.Status.StartTime = corev1.PodRunning, &c.pod.CreationTimestamp
	c.pod.Status.Conditions, c.pod.Status.ContainerStatuses = []corev1.PodCondition{ready}, []corev1.ContainerStatus{c.status}
	if err := node.Capture(ctx, c.client, c.pod); err != nil {
		return err
	}
	return c.client.Status().Update(ctx, c.pod)
}

func (c *crashingPod) event(ctx context.Context, eventType, reason string) error {
	if event := c.events[reason]; event != nil {
		event.Count, event.LastTimestamp = event.Count+1, metav1.Now()
		return c.client.Update(ctx, event)
	}
	c.events[reason] = &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: c.pod.Namespace, GenerateName: c.pod.Name + "-"},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: c.pod.Namespace, Name: c.pod.Name, UID: c.pod.UID},
		Type:           eventType, Reason: reason, Message: reason, Count: 1, LastTimestamp: metav1.Now(),
	}
	return c.client.Create(ctx, c.events[reason])
}
