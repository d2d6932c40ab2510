// Command bench measures the built controllers against a real API server, beside those of an earlier commit. It
// prints the tables of docs/reference/performance.md, which describes the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

var (
	only     = flag.String("only", "notebook/(sidecar|waypoint)", "Run the cases that match this regular expression; a dot matches all.")
	against  = flag.String("against", "111e7fd", "Commit whose controllers take turns with today's; none if empty.")
	runs     = flag.Int("runs", 3, "Runs of each measurement, of which the median is printed.")
	size     = flag.Int("size", 1000, "Objects that wait for the controller.")
	large    = flag.Int("large", 10000, "Objects in the cases tools/large and restart/large.")
	running  = flag.Int("running", 2000, "Running Notebooks in the working day.")
	padding  = flag.Int("padding", 0, "Bytes to add to each Notebook's spec, in a variable, such as 100000.")
	crowd    = flag.Int("crowd", 0, "Pods of other people, with two Events each, among which a cold start runs.")
	profiles = flag.String("profiles", "", "Folder for a CPU and a heap profile of each case, which cost some memory and time.")
)

type scenario struct {
	// kind is the controller's name without "-controller".
	kind, mode string
}

func (s scenario) String() string     { return s.kind + "/" + s.mode }
func (s scenario) controller() string { return s.kind + "-controller" }

// claim is the volume that a PVCViewer shows. For a ReadWriteOnce one, it must find the node.
func (s scenario) claim() string {
	if s.mode == "placed" {
		return "single-node"
	}
	return "data"
}

var modes = map[string][]string{
	"sidecar":  {"USE_ISTIO=true"},
	"placed":   {"USE_ISTIO=true"},
	"ambient":  {"USE_ISTIO=false", "USE_GATEWAY_API=true"},
	"waypoint": {"USE_ISTIO=false", "USE_GATEWAY_API=true", "AMBIENT_WAYPOINT=istio-system/waypoint"},
}

// These take the place of a kind, in the names of their cases.
const (
	workingDay = "day"
	tools      = "tools"
	restart    = "restart"
)

var baseline = scenario{"notebook", "sidecar"}

// build is a checkout with its binaries.
type build struct{ name, checkout string }

var today = build{"Today", process.Root()}

func main() {
	flag.Parse()
	ctrl.SetLogger(logr.Discard())
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	release()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	scenarios, err := chosen()
	if err != nil {
		return err
	}
	builds := []build{today}
	if *against != "" {
		checkout, err := cluster.BuildRelease(ctx, *against)
		if err != nil {
			return err
		}
		builds = []build{{*against, checkout}, today}
	}
	compared, timed := &table{compares: true}, &table{}
	for _, b := range builds {
		compared.columns = append(compared.columns, b.name)
	}
	var days [][]figure
	var dayModes []string
	// What has been measured is printed even if a later case fails.
	defer func() {
		compared.print(fmt.Sprintf("%d objects in %d namespaces", *size, namespaces))
		timed.print("Today's tools")
		printDays(dayModes, days)
	}()
	for _, s := range scenarios {
		switch s.kind {
		case workingDay:
			var figures []figure
			if figures, err = measureDay(ctx, scenario{"notebook", s.mode}); err == nil {
				days, dayModes = append(days, figures), append(dayModes, s.mode)
			}
		case tools:
			err = measureTools(ctx, map[string]int{"small": 100, "large": *large}[s.mode], timed)
		case restart:
			err = compareLargeRestarts(ctx, builds, compared)
		default:
			err = compareBuilds(ctx, s, builds, compared)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
	}
	return nil
}

func chosen() ([]scenario, error) {
	pattern, err := regexp.Compile("(?i)" + strings.TrimSpace(*only))
	if err != nil {
		return nil, fmt.Errorf("-only: %w", err)
	}
	var all []scenario
	for _, kind := range []string{"notebook", "tensorboard", "pvcviewer", "workspaces"} {
		all = append(all, scenario{kind, "sidecar"}, scenario{kind, "ambient"})
	}
	all = append(all, scenario{"notebook", "waypoint"}, scenario{"pvcviewer", "placed"},
		scenario{restart, "large"}, scenario{tools, "small"}, scenario{tools, "large"}, scenario{workingDay, "sidecar"}, scenario{workingDay, "waypoint"})
	matching := slices.DeleteFunc(slices.Clone(all), func(s scenario) bool { return !pattern.MatchString(s.String()) })
	if len(matching) == 0 || *runs < 1 || min(*size, *large) < 4**runs || *running < 2*serversPerProfile {
		return nil, fmt.Errorf("nothing to measure: -runs takes at least 1, -size and -large four times that, -running at least %d, and -only must match one of %s", 2*serversPerProfile, all)
	}
	return matching, nil
}

var began = time.Now()

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%4.0f s  %s\n", time.Since(began).Seconds(), fmt.Sprintf(format, args...))
}
