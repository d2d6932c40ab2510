// Command bench measures the built controllers against a real API server, and prints the tables of
// docs/reference/performance.md, which describes the method.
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

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"
)

var (
	only     = flag.String("only", "day|notebook/(sidecar|waypoint)", "Run the cases that match this regular expression; a dot matches all.")
	running  = flag.Int("running", 2000, "Running Notebooks in the working day.")
	runs     = flag.Int("runs", 1, "Runs of each cold start, of which the one with the median ratio is printed.")
	size     = flag.Int("size", 1000, "Objects that wait for the controller.")
	padding  = flag.Int("padding", 0, "Bytes to add to each Notebook's spec, in a variable, such as 500000.")
	crowd    = flag.Int("crowd", 0, "Repeat each cold start among this many Pods of other people, such as 10000, with two Events each.")
	large    = flag.Int("large", 0, "Repeat notebook/sidecar with this many Notebooks, such as 10000.")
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

// workingDay takes the place of a kind, in the names of those cases.
const workingDay = "day"

var baseline = scenario{"notebook", "sidecar"}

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
	var rows []row
	var days [][]figure
	var dayModes []string
	for _, s := range scenarios {
		if s.kind == workingDay {
			figures, err := measureDay(ctx, scenario{"notebook", s.mode})
			if err != nil {
				return fmt.Errorf("%s: %w", s, err)
			}
			days, dayModes = append(days, figures), append(dayModes, s.mode)
			continue
		}
		median, err := measureMedian(ctx, s)
		if err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
		rows = append(rows, median)
	}
	if len(days) > 0 {
		printDays(dayModes, days)
	}
	if len(rows) == 0 {
		return nil
	}
	if *crowd > 0 {
		if err := measureCrowded(ctx, rows); err != nil {
			return err
		}
	}
	fmt.Printf("\n%d objects in %d namespaces\n\n%s\n", *size, namespaces, heading)
	for _, r := range rows {
		fmt.Println(r)
	}
	if *large > 0 && scenarios[0] == baseline {
		return measureLarge(ctx, rows[0])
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
	all = append(all, scenario{"notebook", "waypoint"}, scenario{"pvcviewer", "placed"}, scenario{workingDay, "sidecar"}, scenario{workingDay, "waypoint"})
	matching := slices.DeleteFunc(slices.Clone(all), func(s scenario) bool { return !pattern.MatchString(s.String()) })
	if len(matching) == 0 || *size < 1 || *runs < 1 || *running < 2*serversPerProfile {
		return nil, fmt.Errorf("nothing to measure: -size and -runs take at least 1, -running at least %d, and -only must match one of %s", 2*serversPerProfile, all)
	}
	return matching, nil
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
