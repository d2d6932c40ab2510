package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const (
	pollPeriod = 250 * time.Millisecond
	// This outlasts the second for which a new object's status waits for the gateway.
	quietFor         = 1500 * time.Millisecond
	runTimeout       = 20 * time.Minute
	startProfileTime = 10 * time.Second
)

// usage is what one process took, from its start until it had nothing left to do.
type usage struct {
	// took ends with its last write.
	took, cpu         time.Duration
	writes            []cluster.Request
	reads, reconciles int
	// anonymousMiB leaves out the pages of the program's own file. The kernel keeps no peak of it.
	anonymousMiB float64
}

func (u *usage) sample(controller *cluster.Controller) error {
	proc, err := procfs.NewProc(controller.PID())
	if err != nil {
		return fmt.Errorf("%w\n%s", err, controller.Log())
	}
	status, statusErr := proc.NewStatus()
	stat, statErr := proc.Stat()
	u.anonymousMiB = max(u.anonymousMiB, float64(status.RssAnon)/(1<<20))
	u.cpu = time.Duration(stat.CPUTime() * float64(time.Second))
	return errors.Join(statusErr, statErr)
}

// companion runs beside the controller, with the URL of its profiler if that is on.
type companion func(ctx context.Context, controller *cluster.Controller, profiler string) error

func (s *server) start(ctx context.Context, of scenario, settings ...string) (_ *cluster.Controller, profiler string, _ error) {
	settings, address := slices.Concat(modes[of.mode], settings), process.FreeAddress()
	if *profiles != "" {
		settings = append(settings, "--pprof-bind-address="+address)
	}
	controller, err := s.StartController(ctx, of.controller(), settings...)
	return controller, "http://" + address, err
}

// run runs the controller until it has reconciled count owners and gone quiet.
func (s *server) run(ctx context.Context, of scenario, count int, beside companion) (used usage, err error) {
	controller, profiler, err := s.start(ctx, of)
	if err != nil {
		return used, err
	}
	defer func() { err = errors.Join(err, controller.Stop()) }()
	if beside != nil {
		if err := beside(ctx, controller, profiler); err != nil {
			return used, err
		}
	}
	if err := s.awaitIdle(ctx, controller, count, &used); err != nil {
		return used, err
	}
	all, err := s.Requests()
	for _, request := range all {
		if request.User.Username == controller.User && (request.Verb == "get" || request.Verb == "list") {
			used.reads++
		}
	}
	return used, err
}

func (s *server) awaitIdle(ctx context.Context, controller *cluster.Controller, count int, used *usage) error {
	var scraped time.Duration // since the start
	err := wait.PollUntilContextTimeout(ctx, pollPeriod, runTimeout, false, func(ctx context.Context) (bool, error) {
		writes, err := s.writesOf(controller)
		if used.writes = writes; len(writes) > 0 {
			used.took = writes[len(writes)-1].StageTimestamp.Sub(controller.Started)
		}
		// A scrape costs the controller time, so there is none while it writes.
		if err = errors.Join(err, used.sample(controller)); err != nil || time.Since(controller.Started) < max(used.took, scraped)+quietFor {
			return false, err
		}
		scraped = time.Since(controller.Started)
		done, left, err := backlog(ctx, controller)
		used.reconciles = done
		return done >= count && left == 0, err
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, controller.Log())
	}
	return nil
}

// writesOf leaves out those that keep a Lease.
func (s *server) writesOf(controller *cluster.Controller) ([]cluster.Request, error) {
	all, err := s.Requests()
	var writes []cluster.Request
	for _, request := range all {
		if request.User.Username == controller.User && request.IsWrite() && request.ObjectRef.Resource != "leases" {
			writes = append(writes, request)
		}
	}
	return writes, err
}

// backlog returns the reconciles that have ended, and those that wait or run.
func backlog(ctx context.Context, controller *cluster.Controller) (done, left int, err error) {
	err = fetch(ctx, controller.MetricsURL+"/metrics", func(body io.Reader) error {
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, err := parser.TextToMetricFamilies(body)
		for _, series := range families["controller_runtime_reconcile_total"].GetMetric() {
			done += int(series.GetCounter().GetValue())
		}
		for _, series := range append(families["workqueue_depth"].GetMetric(), families["controller_runtime_active_workers"].GetMetric()...) {
			left += int(series.GetGauge().GetValue())
		}
		return err
	})
	return done, left, err
}

// profile saves a CPU profile of the given length, and then the heap.
func profile(name string, length time.Duration) companion {
	if *profiles == "" {
		return nil
	}
	return func(ctx context.Context, _ *cluster.Controller, profiler string) error {
		save := func(path, suffix string) error {
			return fetch(ctx, profiler+"/debug/pprof/"+path, func(body io.Reader) error {
				data, err := io.ReadAll(body)
				return errors.Join(err, os.WriteFile(filepath.Join(*profiles, name+suffix), data, 0o644))
			})
		}
		return errors.Join(os.MkdirAll(*profiles, 0o755), save(fmt.Sprint("profile?seconds=", length.Seconds()), ".cpu"), save("heap?gc=1", ".heap"))
	}
}

func fetch(ctx context.Context, url string, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return errors.Join(read(response.Body), response.Body.Close())
}
