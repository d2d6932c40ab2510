package main

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// site is a server on which one build has routed the owners.
type site struct {
	*server
	build
	of     scenario
	owners []*unstructured.Unstructured
	// stops counts the Notebooks that have been stopped.
	stops int
}

// compareBuilds lets the builds take turns, so that a noisy machine affects them alike. Each has a server of its
// own, or they would rewrite each other's children.
func compareBuilds(ctx context.Context, of scenario, builds []build, results *table) (err error) {
	var sites []*site
	stopAll := func() (err error) {
		for _, s := range sites {
			err = errors.Join(err, s.Stop())
		}
		sites = nil
		return err
	}
	defer func() { err = errors.Join(err, stopAll()) }()

	for range *runs {
		if err := stopAll(); err != nil {
			return err
		}
		var took []time.Duration
		for _, b := range builds {
			s, err := newSite(ctx, of, b, *size)
			if err != nil {
				return err
			}
			sites = append(sites, s)
			used, err := s.startCold(ctx, results)
			if err != nil {
				return err
			}
			took = append(took, used.took)
		}
		floor, err := sites[len(sites)-1].timeFloor(ctx)
		if err != nil {
			return err
		}
		for i, b := range builds {
			results.add(of.String()+": time to route from cold, × the floor", b.name, took[i].Seconds()/floor.Seconds())
		}
		results.add(of.String()+": the floor, s", today.name, floor.Seconds())
	}
	if of.kind != baseline.kind {
		return nil
	}
	for _, s := range sites {
		if err := s.runPods(ctx); err != nil {
			return err
		}
	}
	for range *runs {
		for _, s := range sites {
			add := func(row string, sample float64) { results.add(of.String()+": "+row, s.name, sample) }
			if err := s.restart(ctx, of == baseline, add); err != nil {
				return err
			}
		}
	}
	return nil
}

func newSite(ctx context.Context, of scenario, b build, count int) (*site, error) {
	started, err := startServer(ctx, bare)
	if err != nil {
		return nil, err
	}
	started.Checkout = b.checkout
	s := &site{server: started, build: b, of: of}
	if s.owners, err = s.createOwners(ctx, of, count); err == nil {
		err = s.createCrowd(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *site) startCold(ctx context.Context, results *table) (usage, error) {
	used, err := s.run(ctx, s.of, len(s.owners), profile(s.of.kind+"-"+s.of.mode+"-"+s.name, startProfileTime))
	if err != nil {
		return used, err
	}
	add := func(row string, sample float64) { results.add(s.of.String()+": "+row, s.name, sample) }
	count := float64(len(s.owners))
	add("CPU to route from cold, s", used.cpu.Seconds())
	add("anonymous memory meanwhile, MiB", used.anonymousMiB)
	add("reconciles for each", float64(used.reconciles)/count)
	add("writes for each", float64(len(used.writes))/count)
	add("reads for each", float64(used.reads)/count)
	return used, nil
}

// timeFloor has a bare client repeat the controller's writes on a fresh server.
func (s *site) timeFloor(ctx context.Context) (took time.Duration, err error) {
	err = withServer(ctx, bare, func(fresh *server) error {
		floor, err := fresh.prepareFloor(ctx, s)
		if err == nil {
			took, err = floor.time(ctx)
		}
		return err
	})
	return took, err
}
