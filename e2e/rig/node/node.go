// Package node is a stand-in for a node. It is not a kubelet: it pulls no image, runs no container
// and ignores a Pod's command. For each Pod it runs a program of this machine on loopback, reports
// the Pod ready, and lists it in the EndpointSlices of the Services that select it.
package node

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const reportRetry = 500 * time.Millisecond

// Program stands in for a Pod's containers. It returns once it listens, with what stops it.
// If it fails, the Pod stays pending and shows the error.
type Program func(ctx context.Context, pod *Pod) (stop func(), err error)

// Options say how the stand-in behaves.
type Options struct {
	// ProgramFor picks a Pod's program. With nil the Pod is left alone.
	ProgramFor func(*corev1.Pod) Program
	// OwnAddresses gives each Pod a loopback address of its own, where it listens on the ports that it
	// declares, so that its IP works. That needs Linux. Otherwise Pods get free ports of 127.0.0.1.
	OwnAddresses bool
}

type node struct {
	client  client.Client
	server  client.Reader
	options Options
	dir     string
	running sync.WaitGroup

	mutex  sync.Mutex
	pods   map[types.NamespacedName]*Pod
	lastIP netip.Addr
}

// Start runs the stand-in until the cluster stops.
func Start(c *cluster.Cluster, options Options) error {
	mgr, err := ctrl.NewManager(c.Config, ctrl.Options{
		Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return fmt.Errorf("start the stand-in node: %w", err)
	}
	n := &node{
		client: mgr.GetClient(), server: mgr.GetAPIReader(), options: options, dir: filepath.Join(c.Dir, "pods"), pods: map[types.NamespacedName]*Pod{},
		// Clusters that run side by side should not share addresses.
		lastIP: netip.AddrFrom4([4]byte{127, byte(1 + rand.IntN(250)), byte(rand.IntN(200)), 0}),
	}
	if err := errors.Join(ctrl.NewControllerManagedBy(mgr).For(&corev1.Pod{}).Complete(n), n.addEndpoints(mgr)); err != nil {
		return fmt.Errorf("start the stand-in node: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()
	c.OnStop(func() error {
		stop()
		defer n.running.Wait()
		return <-stopped
	})
	return nil
}

// Reconcile starts a new Pod's program, and stops that of a Pod that is gone.
func (n *node) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	object := &corev1.Pod{}
	err := n.client.Get(ctx, request.NamespacedName, object)
	if err != nil && !apierrors.IsNotFound(err) {
		return ctrl.Result{}, err
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if known := n.pods[request.NamespacedName]; known != nil {
		if known.UID == object.UID {
			return ctrl.Result{}, nil
		}
		known.cancel()
		delete(n.pods, request.NamespacedName)
	}
	if err != nil || n.options.ProgramFor(object) == nil {
		return ctrl.Result{}, nil
	}
	pod := &Pod{Pod: object, Dir: filepath.Join(n.dir, string(object.UID)), ip: process.Loopback, addresses: map[int32]string{}}
	if n.options.OwnAddresses {
		n.lastIP = n.lastIP.Next()
		pod.ip = n.lastIP.String()
	}
	// With no timeout set, a reconcile's context lasts as long as the manager.
	ctx, pod.cancel = context.WithCancel(ctx)
	n.pods[request.NamespacedName] = pod
	n.running.Go(func() { n.run(ctx, pod) })
	return ctrl.Result{}, nil
}

func (n *node) run(ctx context.Context, pod *Pod) {
	stop := func() {}
	err := os.MkdirAll(pod.Dir, 0o700)
	if err == nil {
		var started func()
		if started, err = n.options.ProgramFor(pod.Pod)(ctx, pod); err == nil {
			stop = started
		}
	}
	defer stop()
	reported := pod.DeepCopy()
	reported.Status = pod.status(err)
	markInjected(reported)
	reported.ResourceVersion = "" // the UID still keeps this off a successor
	// Like a kubelet, it keeps trying through an outage of the API server.
	_ = wait.PollUntilContextCancel(ctx, reportRetry, true, func(ctx context.Context) (bool, error) {
		err := Capture(ctx, n.server, reported)
		if err == nil {
			err = n.client.Status().Update(ctx, reported)
		}
		if err = client.IgnoreNotFound(err); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot report the Pod's status")
		}
		return err == nil, nil
	})
	<-ctx.Done()
}
