// Package activitytest runs a controller's culler beside a server on a simulated clock, and holds the tests that
// the culler of every kind must pass.
package activitytest

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
)

// Interval is the time between two probes, and IdleTime the time after which the server must be culled.
const (
	Interval = time.Minute
	IdleTime = 40 * time.Minute
)

// Owner is the Notebook or Workspace.
var Owner = client.ObjectKey{Namespace: "team", Name: "lab"}

// Kind is the culler of one kind of owner.
type Kind struct {
	// Create stores the owner, and whatever else the culler reads.
	Create func(*World)
	// Start is a new process, which ends with ctx. Its reconcile returns whether it must be repeated. A cull
	// must set [activity.CulledAnnotation].
	Start func(ctx context.Context, w *World) (_ source.Source, reconcile func() (retry bool))
}

// World is one server and its culler. It must be used within [synctest.Test].
type World struct {
	*Store
	// Running holds what must end before the process has.
	Running sync.WaitGroup
	// Reconciles counts those of all processes.
	Reconciles atomic.Int64

	t       *testing.T
	kind    Kind
	queue   workqueue.TypedRateLimitingInterface[reconcile.Request]
	end     context.CancelFunc
	stepped atomic.Int64

	lock   sync.Mutex
	pod    corev1.Pod
	server server
}

// server also keeps the truth, against which a cull is judged.
type server struct {
	// A forgetful server shows only the work that is going on, and otherwise always gives the same times.
	forgetful     []time.Time
	skew          time.Duration
	busy, failing bool
	started, last time.Time

	// used is the last use that a probe could learn of. watched is how long probes have found none since then.
	used, answered time.Time
	watched        time.Duration
}

// NewWorld starts a process, and a ready server that says when it was last used.
func NewWorld(t *testing.T, kind Kind) *World {
	now := metav1.Now()
	w := &World{t: t, kind: kind, Store: &Store{objects: map[string][]byte{}}, server: server{started: now.Time, last: now.Time, used: now.Time}}
	w.pod.UID, w.pod.CreationTimestamp, w.pod.Status.StartTime = "pod", now, &now
	w.pod.Spec.Containers = []corev1.Container{{Name: "main"}}
	w.pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: now}}
	w.pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}}}
	kind.Create(w)
	w.start()
	t.Cleanup(w.crash)
	return w
}

// Wall is the controller's wall clock.
func (w *World) Wall() time.Time { return time.Now().Add(time.Duration(w.stepped.Load())) }

// Step moves the controller's wall clock.
func (w *World) Step(by time.Duration) { w.stepped.Add(int64(by)) }

// Pod returns a copy of the server's pod.
func (w *World) Pod() *corev1.Pod {
	w.lock.Lock()
	defer w.lock.Unlock()
	return w.pod.DeepCopy()
}

// EditPod changes the pod, which causes a reconcile.
func (w *World) EditPod(edit func(*corev1.Pod)) {
	w.lock.Lock()
	edit(&w.pod)
	w.lock.Unlock()
	w.Reconcile()
}

// Probe asks the server.
func (w *World) Probe(context.Context) (answer activity.Answer) {
	w.editServer(func(s *server) {
		if s.failing {
			answer.Err = errors.New("no answer")
			return
		}
		if s.busy {
			s.used, s.last = time.Now(), time.Now()
		}
		s.watched += min(time.Since(s.answered), Interval*3/2)
		if s.used.After(s.answered) || time.Since(s.answered) > 15*time.Minute {
			s.watched = 0
		}
		s.answered = time.Now()
		answer.Observation = activity.Observation{Busy: s.busy, Times: s.forgetful, Started: s.started.Add(s.skew)}
		if s.forgetful == nil {
			answer.Times = []time.Time{s.last.Add(s.skew)}
		}
	})
	return answer
}

func (w *World) editServer(edit func(*server)) {
	w.lock.Lock()
	defer w.lock.Unlock()
	edit(&w.server)
}

func (w *World) setBusy(busy bool) {
	w.editServer(func(s *server) {
		if s.forgetful == nil && (s.busy || busy) {
			s.used, s.last = time.Now(), time.Now()
		}
		s.busy = busy
	})
}

func (w *World) setReady(status corev1.ConditionStatus) {
	w.EditPod(func(pod *corev1.Pod) {
		pod.Status.Conditions[0].Status, pod.Status.Conditions[0].LastTransitionTime = status, metav1.Now()
	})
}

// exit ends the server's container, and starts it again after the downtime.
func (w *World) exit(code int32, downtime time.Duration) {
	ended := &corev1.ContainerStateTerminated{ExitCode: code, FinishedAt: metav1.Now()}
	w.setReady(corev1.ConditionFalse)
	w.Pass(downtime)
	w.editServer(func(s *server) { s.started, s.last = time.Now(), time.Now() })
	w.EditPod(func(pod *corev1.Pod) {
		status := &pod.Status.ContainerStatuses[0]
		status.RestartCount++
		status.LastTerminationState.Terminated, status.State.Running.StartedAt = ended, metav1.Now()
	})
	w.setReady(corev1.ConditionTrue)
}

func (w *World) start() {
	ctx, end := context.WithCancel(log.IntoContext(context.Background(), logr.Discard()))
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemFastSlowRateLimiter[reconcile.Request](time.Second, Interval/2, 1))
	probes, step := w.kind.Start(ctx, w)
	if err := probes.Start(ctx, queue); err != nil {
		w.t.Fatal(err)
	}
	w.queue, w.end = queue, end
	w.Running.Go(func() {
		for request, closed := queue.Get(); !closed; request, closed = queue.Get() {
			w.Reconciles.Add(1)
			if step() {
				queue.AddRateLimited(request)
			}
			queue.Done(request)
		}
	})
	w.Reconcile()
}

// crash ends the process, which writes nothing more.
func (w *World) crash() {
	object, proof := w.refuse(true, true)
	w.end()
	w.queue.ShutDown()
	w.Running.Wait()
	w.refuse(object, proof)
}

// Restart lets the controller be down for so long.
func (w *World) Restart(downtime time.Duration) {
	w.crash()
	w.Pass(downtime)
	w.start()
}

// refuse returns what was refused before.
func (w *World) refuse(object, proof bool) (bool, bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	object, w.refuseObject = w.refuseObject, object
	proof, w.refuseProof = w.refuseProof, proof
	return object, proof
}

// Reconcile returns once the running process, if any, has done one.
func (w *World) Reconcile() {
	w.queue.Add(reconcile.Request{NamespacedName: Owner})
	synctest.Wait()
}

// Pass lets time go by.
func (w *World) Pass(length time.Duration) {
	time.Sleep(length) // on the simulated clock
	synctest.Wait()
}

func (w *World) annotation(key string) string {
	owner := &metav1.PartialObjectMetadata{}
	if err := w.Get(context.Background(), Owner, owner); err != nil {
		w.t.Fatal(err)
	}
	return owner.Annotations[key]
}

// Culled reports whether the owner has been stopped.
func (w *World) Culled() bool { return w.annotation(activity.CulledAnnotation) != "" }

// UntilCulled lets time pass until the owner is stopped, and returns how much that was. It gives up after a day.
func (w *World) UntilCulled() time.Duration {
	began := time.Now()
	for !w.Culled() && time.Since(began) < 24*time.Hour {
		w.Pass(Interval)
	}
	return time.Since(began)
}
