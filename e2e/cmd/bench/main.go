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
	only     = flag.String("only", "", "Run only the cases that match this regular expression, such as notebook/sidecar.")
	size     = flag.Int("size", 1000, "Objects that wait for the controller.")
	crowd    = flag.Int("crowd", 10000, "Other people's Pods, with two Events each; 0 leaves that run out.")
	large    = flag.Int("large", 10000, "Notebooks in the large run; 0 leaves it out.")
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
	rows := make([]row, len(scenarios))
	for i, s := range scenarios {
		if rows[i], err = measureAlone(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
		progress("%s", rows[i])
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
	all = append(all, scenario{"notebook", "waypoint"}, scenario{"pvcviewer", "placed"})
	matching := slices.DeleteFunc(slices.Clone(all), func(s scenario) bool { return !pattern.MatchString(s.String()) })
	if len(matching) == 0 || *size < 1 {
		return nil, fmt.Errorf("nothing to measure: -size takes at least 1, and -only must match one of %s", all)
	}
	return matching, nil
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
