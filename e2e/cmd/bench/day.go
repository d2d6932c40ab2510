package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	istiosecurityv1 "istio.io/client-go/pkg/apis/security/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
	notebookv1beta1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

// Together they last as long as the culler takes from one write of a busy Notebook to the next.
const (
	calmTime    = 200 * time.Second
	stalledTime = 100 * time.Second
)

// day is what happened in a working day.
type day struct {
	*users
	calm, stalled, crashLoop period
	writes                   []cluster.Request
	cpu                      time.Duration
	anonymousMiB             float64
}

func measureDay(ctx context.Context, of scenario) (figures []figure, err error) {
	options := cluster.Options{WithoutTraefik: true, StreamLists: true, Types: []func(*runtime.Scheme) error{notebookv1beta1.AddToScheme, istiosecurityv1.AddToScheme}}
	err = withServer(ctx, options, func(s *server) error {
		d := &day{users: &users{fleet: &fleet{server: s, profiles: *running / serversPerProfile}}}
		if err := errors.Join(d.populate(ctx), node.Start(s.Cluster, node.Options{ProgramFor: d.programFor})); err != nil {
			return err
		}
		if err := d.run(ctx, of); err != nil {
			return err
		}
		figures, err = d.figures()
		return err
	})
	return figures, err
}

func (d *day) run(ctx context.Context, of scenario) error {
	culling, _ := d.startJupyter()
	leader, profiler, err := d.start(ctx, of, culling...)
	if err != nil {
		return err
	}
	d.OnStop(leader.Stop)
	if err := d.awaitFirstProbes(ctx); err != nil {
		return fmt.Errorf("wait for the first probes: %w\n%s", err, leader.Log())
	}
	progress("All run and have been probed after %.0f s", time.Since(leader.Started).Seconds())

	began := time.Now()
	d.calm, d.stalled = period{began, began.Add(calmTime)}, period{began.Add(calmTime), began.Add(calmTime + stalledTime)}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return d.work(running, d.stalled.to) })
	group.Go(func() error { return d.watch(running, leader) })
	group.Go(func() (err error) { d.crashLoop, err = d.fleet.crashLoop(running); return err })
	group.Go(func() error { return errors.Join(sleep(running, calmTime), d.stall(running)) })
	if save := profile("day-"+of.mode, time.Minute); save != nil {
		group.Go(func() error { return save(running, leader, profiler) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	d.writes, err = d.writesOf(leader)
	return err
}

// watch follows the controller's memory and CPU time until the day ends.
func (d *day) watch(ctx context.Context, controller *cluster.Controller) error {
	var used usage
	if err := used.sample(controller); err != nil {
		return err
	}
	before := used.cpu
	return wait.PollUntilContextCancel(ctx, pollPeriod, false, func(context.Context) (bool, error) {
		err := used.sample(controller)
		d.anonymousMiB, d.cpu = used.anonymousMiB, used.cpu-before
		return time.Now().After(d.stalled.to), err
	})
}
