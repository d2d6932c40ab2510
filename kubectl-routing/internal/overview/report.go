package overview

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"k8s.io/cli-runtime/pkg/printers"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/trace"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// Report is the result.
type Report struct {
	Findings []Finding  `json:"findings"`
	Routes   []Row      `json:"routes"`
	NotReady []Problem  `json:"notReady"`
	Ambient  []Progress `json:"ambient"`
	// Unread are the errors of the reads that were forbidden.
	Unread []string `json:"unread"`
}

// Finding is a step that is broken or unknown.
type Finding struct {
	trace.Link
	// Servers are those whose requests meet it.
	Servers []Server `json:"servers,omitempty"`
}

// Server is the owner of a route.
type Server struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (s Server) traceCommand() string {
	return fmt.Sprintf("kubectl routing trace %s/%s -n %s", s.Kind, s.Name, s.Namespace)
}

// Row counts the routes of one kind of owner on one back end.
type Row struct {
	Kind    string `json:"kind"`
	Backend string `json:"backend"`
	Ready   int    `json:"ready"`
	Pending int    `json:"pending"`
	Refused int    `json:"refused"`
	// Unrouted are the owners that have no route and report no fault, as when routing is off.
	Unrouted int `json:"unrouted"`
}

// Problem is an owner whose route is pending or refused.
type Problem struct {
	Server
	Backend string        `json:"backend"`
	State   publish.State `json:"state"`
	Reason  string        `json:"reason"`
	Message string        `json:"message"`
}

// Progress is that of one namespace. It counts only Services and pods that a route leads to.
type Progress struct {
	Namespace       string `json:"namespace"`
	Enrolled        bool   `json:"enrolled"`
	Services        int    `json:"services"`
	BehindWaypoint  int    `json:"behindWaypoint"`
	SidecarPods     int    `json:"sidecarPods"`
	AmbientPods     int    `json:"ambientPods"`
	PodsOutsideMesh int    `json:"podsOutsideMesh"`
}

// Verdict says whether a step is broken or a route is not ready, and whether everything could be judged.
func (r *Report) Verdict() (faulty, complete bool) {
	has := func(state trace.State) bool {
		return slices.ContainsFunc(r.Findings, func(finding Finding) bool { return finding.State == state })
	}
	return len(r.NotReady) > 0 || has(trace.Broken), len(r.Unread) == 0 && !has(trace.Unknown)
}

// mostRows is how many of a list the text shows.
const mostRows = 20

// Print writes the report for people.
func (r *Report) Print(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer func() { _ = table.Flush() }()
	say := func(format string, args ...any) {
		_, _ = fmt.Fprintln(table, printers.EscapeTerminal(fmt.Sprintf(format, args...)))
	}
	if len(r.Routes) == 0 {
		say("No routes found.")
	} else {
		say("KIND\tBACK END\tREADY\tPENDING\tREFUSED\tUNROUTED")
	}
	for _, row := range r.Routes {
		say("%s\t%s\t%d\t%d\t%d\t%d", row.Kind, row.Backend, row.Ready, row.Pending, row.Refused, row.Unrouted)
	}
	r.printAmbientProgress(say)
	for i, p := range r.NotReady[:min(mostRows, len(r.NotReady))] {
		if i == 0 {
			say("\nNOT READY\tBACK END\tTO SEE WHY")
		}
		say("%s\t%s\t%s", trace.OneLine(p.Reason), p.Backend, p.traceCommand())
	}
	sayMore(say, len(r.NotReady))
	r.printFindings(say)
	for _, err := range r.Unread {
		say("\nNot read: %s", err)
	}
	switch faulty, complete := r.Verdict(); {
	case faulty:
		say("\nThe site has faults.")
	case complete:
		say("\nNo fault found.")
	default:
		say("\nNo verdict: something could not be checked.")
	}
}

func sayMore(say func(string, ...any), rows int) {
	if rows > mostRows {
		say("And %d more, which -o json lists.", rows-mostRows)
	}
}

func (r *Report) printFindings(say func(string, ...any)) {
	for _, finding := range r.Findings[:min(mostRows, len(r.Findings))] {
		say("\n%s %s (%s): %s", strings.ToUpper(string(finding.State)), finding.Step, finding.Reason, trace.OneLine(finding.Message))
		if finding.Fix != "" {
			say("  Fix: %s", trace.OneLine(finding.Fix))
		}
		if len(finding.Servers) > 0 {
			say("  Routes affected: %d. For one: %s", len(finding.Servers), finding.Servers[0].traceCommand())
		}
	}
	sayMore(say, len(r.Findings))
}

func (r *Report) printAmbientProgress(say func(string, ...any)) {
	if len(r.Ambient) == 0 {
		return
	}
	var enrolled int
	var sum Progress
	var moving []Progress
	for _, p := range r.Ambient {
		sum.Services, sum.BehindWaypoint = sum.Services+p.Services, sum.BehindWaypoint+p.BehindWaypoint
		sum.SidecarPods, sum.AmbientPods, sum.PodsOutsideMesh = sum.SidecarPods+p.SidecarPods, sum.AmbientPods+p.AmbientPods, sum.PodsOutsideMesh+p.PodsOutsideMesh
		if p.Enrolled {
			if enrolled++; p.SidecarPods+p.PodsOutsideMesh > 0 {
				moving = append(moving, p)
			}
		}
	}
	say("\nAmbient mode")
	say("  Namespaces:\t%d of %d enrolled", enrolled, len(r.Ambient))
	say("  Services:\t%d of %d behind a waypoint", sum.BehindWaypoint, sum.Services)
	say("  Pods:\t%d in ambient mode, %d with a sidecar, %d outside the mesh", sum.AmbientPods, sum.SidecarPods, sum.PodsOutsideMesh)
	for _, p := range moving {
		say("  Still moving:\t%s, with %d pods that are not in ambient mode", p.Namespace, p.SidecarPods+p.PodsOutsideMesh)
	}
}
