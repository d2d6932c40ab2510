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

	"github.com/kubeflowrouting/kubeflow-routing/e2e/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/process"
)

const (
	pollPeriod = time.Second
	// This outlasts the delay of a Warning, the last thing that a reconcile can put off for a moment.
	quietFor         = 6 * time.Second
	runTimeout       = 20 * time.Minute
	startProfileTime = 20 * time.Second
)

// usage is what one process took, from its start until it had nothing left to do.
type usage struct {
	// took ends with its last write.
	took, cpu time.Duration
	writes    []cluster.Request
	// peakMiB counts the pages of the program's own file too. anonymousMiB leaves them out.
	peakMiB, anonymousMiB float64
}

// tookForLast is the time that so many writes took at the end.
func (u usage) tookForLast(writes int) time.Duration {
	return u.writes[len(u.writes)-1].StageTimestamp.Sub(u.writes[len(u.writes)-writes].StageTimestamp)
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
	proc, err := procfs.NewProc(controller.PID())
	if err != nil {
		return used, err
	}
	var allSeen time.Duration // since the start
	err = wait.PollUntilContextTimeout(ctx, pollPeriod, runTimeout, false, func(ctx context.Context) (bool, error) {
		status, err := proc.NewStatus()
		if err != nil {
			return false, err
		}
		// The kernel keeps no peak of the anonymous memory.
		used.peakMiB, used.anonymousMiB = float64(status.VmHWM)/(1<<20), max(used.anonymousMiB, float64(status.RssAnon)/(1<<20))
		writes, err := s.writesOf(controller)
		if used.writes = writes; len(writes) > 0 {
			used.took = writes[len(writes)-1].StageTimestamp.Sub(controller.Started)
		}
		// A scrape costs the controller time, so there is none while it writes.
		if err != nil || time.Since(controller.Started) < max(used.took, allSeen)+quietFor {
			return false, err
		}
		done, left, err := backlog(ctx, controller)
		if done < count || left > 0 {
			return false, err
		}
		if allSeen == 0 && len(writes) == 0 {
			allSeen = time.Since(controller.Started)
			return false, err
		}
		return true, err
	})
	if err != nil {
		return used, fmt.Errorf("%w\n%s", err, controller.Log())
	}
	stat, err := proc.Stat()
	used.cpu = time.Duration(stat.CPUTime() * float64(time.Second))
	return used, err
}

func (s *server) writesOf(controller *cluster.Controller) ([]cluster.Request, error) {
	all, err := s.Requests()
	var writes []cluster.Request
	for _, request := range all {
		if request.User.Username == controller.User && request.IsWrite() {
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
