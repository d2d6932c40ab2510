package trace

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"k8s.io/cli-runtime/pkg/printers"
)

// State is that of one link.
type State string

// The states. An affected link fails only because a later one does.
const (
	OK       State = "ok"
	Broken   State = "broken"
	Affected State = "affected"
	Unknown  State = "unknown"
)

// The steps of a request.
const (
	stepObject    = "object"
	stepGateway   = "gateway"
	stepRoute     = "route"
	stepCompeting = "competing"
	stepWaypoint  = "waypoint"
	stepPolicies  = "policies"
	stepService   = "service"
	stepEndpoints = "endpoints"
	stepPod       = "pod"
)

// Link is one step of a request.
type Link struct {
	Step    string `json:"step"`
	State   State  `json:"state"`
	Message string `json:"message"`
	// Reason is one word, for a link that is not OK.
	Reason string `json:"reason,omitempty"`
	// HTTPStatus is what a user most likely gets from a broken link. A catch-all route may answer in place of a 404.
	HTTPStatus int    `json:"httpStatus,omitempty"`
	Fix        string `json:"fix,omitempty"`
}

// Report is the way of one request.
type Report struct {
	Request string `json:"request,omitempty"`
	User    string `json:"user,omitempty"`
	Chain   []Link `json:"chain"`
	// Cause is the first broken link.
	Cause *Link `json:"cause,omitempty"`
	// Notes tell what was assumed, or not looked at.
	Notes []string `json:"notes,omitempty"`
}

func (r *Report) ok(step, format string, args ...any) {
	r.Chain = append(r.Chain, Link{Step: step, State: OK, Message: fmt.Sprintf(format, args...)})
}

func (r *Report) broken(step, reason string, status int, fix, format string, args ...any) {
	r.Chain = append(r.Chain, Link{Step: step, State: Broken, Reason: reason, HTTPStatus: status, Fix: fix, Message: fmt.Sprintf(format, args...)})
}

// preferLaterCause leaves the last link as the cause only if no later one is broken.
func (r *Report) preferLaterCause() { r.Chain[len(r.Chain)-1].State = Affected }

func (r *Report) unknown(step, format string, args ...any) {
	r.Chain = append(r.Chain, Link{Step: step, State: Unknown, Reason: "CannotKnow", Message: fmt.Sprintf(format, args...)})
}

// unread adds a link if there is an error, and reports whether there is.
func (r *Report) unread(step string, err error) bool {
	if err != nil {
		r.Chain = append(r.Chain, Link{Step: step, State: Unknown, Reason: "Forbidden", Message: strings.ReplaceAll(err.Error(), "\n", "; ")})
	}
	return err != nil
}

func (r *Report) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

func (r *Report) first(state State) int {
	return slices.IndexFunc(r.Chain, func(link Link) bool { return link.State == state })
}

func (r *Report) conclude() *Report {
	if i := r.first(Affected); i >= 0 && r.first(Broken) < 0 {
		r.Chain[i].State = Broken
	}
	if i := r.first(Broken); i >= 0 {
		r.Cause = &r.Chain[i]
	}
	return r
}

// Verdict says whether a link is broken, and whether every link could be judged.
func (r *Report) Verdict() (faulty, complete bool) { return r.Cause != nil, r.first(Unknown) < 0 }

// Print writes the report for people. Tenants write some of its text, so no control character gets through.
func (r *Report) Print(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer func() { _ = table.Flush() }()
	say := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = strings.NewReplacer("\n", " ", "\t", " ", "\f", " ", "\v", " ").Replace(printers.EscapeTerminal(cell))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if r.Request != "" {
		say(strings.TrimSuffix(r.Request+" as "+r.User, " as "))
		say()
	}
	for i, link := range r.Chain {
		mark := "  " + string(link.State)
		if &r.Chain[i] == r.Cause {
			mark = "> BROKEN"
		}
		say(mark, link.Step, link.Message)
	}
	say()
	for _, note := range r.Notes {
		say("Note: " + note)
	}
	switch faulty, complete := r.Verdict(); {
	case faulty && r.Cause.HTTPStatus != 0:
		say(fmt.Sprintf("Cause: %s (HTTP %d)", r.Cause.Reason, r.Cause.HTTPStatus))
		say("Fix: " + r.Cause.Fix)
	case faulty:
		say("Cause: " + r.Cause.Reason)
		say("Fix: " + r.Cause.Fix)
	case complete:
		say("No fault found.")
	default:
		say("No fault found, but the links marked unknown could not be checked.")
	}
}

// shortList shortens a long list.
func shortList(items []string) string {
	const most = 5
	if items = slices.Compact(slices.Sorted(slices.Values(items))); len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
