package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	notebookv1beta1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

const (
	serversPerProfile = 20
	// Besides the running ones, there are so many that stay stopped, and as many that users start and stop.
	stoppedServers = 20
	// A pod that a user starts takes this long, so that the status of its start is written by then.
	podStartTime = 2 * time.Second
)

// fleet is the cluster of a working day.
type fleet struct {
	*server
	profiles int
	// readied has the moments at which the node reported the pods that users started.
	readied causes
}

func (f *fleet) profile(i int) string { return fmt.Sprintf("profile-%03d", i%f.profiles) }

// sharedProfile gets contributors. It has only its running servers.
func (f *fleet) sharedProfile() string { return f.profile(0) }

// otherProfile is never the shared one.
func (f *fleet) otherProfile(i int) string { return f.profile(1 + i%(f.profiles-1)) }

func (f *fleet) createNotebook(ctx context.Context, namespace, name string, isStopped bool) error {
	decoded, err := cluster.Decode(manifest("notebook", namespace, name))
	if err != nil {
		return err
	}
	if annotations := decoded[0].GetAnnotations(); isStopped {
		annotations[notebookv1.StopAnnotation] = time.Now().UTC().Format(time.RFC3339)
		decoded[0].SetAnnotations(annotations)
	}
	return f.Client.Create(ctx, decoded[0])
}

// populate fills each profile: half of its servers are busy, one in twenty hangs, and the rest are idle.
func (f *fleet) populate(ctx context.Context) error {
	if err := inParallel(ctx, f.profiles, func(i int) error { return f.Create(ctx, manifest("namespace", f.profile(i), "")) }); err != nil {
		return err
	}
	err := inParallel(ctx, f.profiles*serversPerProfile, func(i int) error {
		role := idle
		if place := i / f.profiles; place%2 == 0 {
			role = busy
		} else if place == 1 {
			role = hanging
		}
		return f.createNotebook(ctx, f.profile(i), fmt.Sprint(role, i), false)
	})
	if err != nil {
		return err
	}
	return inParallel(ctx, 2*stoppedServers, func(i int) error {
		return f.createNotebook(ctx, f.otherProfile(i/2), fmt.Sprint([]string{stopped, toggled}[i%2], i/2), true)
	})
}

// programFor runs nothing, since one server answers for all pods.
func (f *fleet) programFor(pod *corev1.Pod) node.Program {
	if strings.HasPrefix(pod.Name, crashing) {
		return nil
	}
	return func(ctx context.Context, _ *node.Pod) (func(), error) {
		if strings.HasPrefix(pod.Name, toggled) || strings.HasPrefix(pod.Name, created) {
			if err := sleep(ctx, podStartTime); err != nil {
				return nil, err
			}
			f.readied.add(pod.Namespace, strings.TrimSuffix(pod.Name, "-0"))
		}
		return func() {}, nil
	}
}

// awaitFirstProbes returns once each running Notebook is ready, and shows the result of a probe.
func (f *fleet) awaitFirstProbes(ctx context.Context) error {
	return wait.PollUntilContextTimeout(ctx, 10*time.Second, runTimeout, false, func(ctx context.Context) (bool, error) {
		var notebooks notebookv1beta1.NotebookList
		err := f.Client.List(ctx, &notebooks)
		probed := 0
		for _, notebook := range notebooks.Items {
			answered := notebook.Annotations[activity.ClockAnnotation] != ""
			for _, condition := range notebook.Status.Conditions {
				answered = answered || strings.Contains(condition.Message, activity.ErrTimeout.Error())
			}
			if answered && notebook.Status.ReadyReplicas == 1 {
				probed++
			}
		}
		return probed == f.profiles*serversPerProfile, err
	})
}

// cause is something that happened to an object, which the controller must act on.
type cause struct {
	client.ObjectKey
	at time.Time
}

type causes struct {
	mutex sync.Mutex
	all   []cause
}

func (c *causes) add(namespace, name string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.all = append(c.all, cause{client.ObjectKey{Namespace: namespace, Name: name}, time.Now()})
}

func (c *causes) during(p period) (found []cause) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, each := range c.all {
		if p.has(each.at) {
			found = append(found, each)
		}
	}
	return found
}

type period struct{ from, to time.Time }

func (p period) has(at time.Time) bool { return !at.Before(p.from) && at.Before(p.to) }

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
