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

// The steps of a request. Login, origins, network and transport are shown only where something takes part in them.
const (
	stepObject    = "object"
	stepGateway   = "gateway"
	stepLogin     = "login"
	stepRoute     = "route"
	stepCompeting = "competing"
	stepOrigins   = "origins"
	stepWaypoint  = "waypoint"
	stepNetwork   = "network"
	stepTransport = "transport"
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

// add leaves out a repetition, as from a second pod.
func (r *Report) add(link Link) {
	if !slices.Contains(r.Chain, link) {
		r.Chain = append(r.Chain, link)
	}
}

func (r *Report) ok(step, format string, args ...any) {
	r.add(Link{Step: step, State: OK, Message: fmt.Sprintf(format, args...)})
}

// step is OK only if the check has no objection. The check returns what it saw, or "" if nothing takes part.
func (r *Report) step(step string, check func(found *Report) string) {
	found := &Report{}
	saw := check(found)
	if len(found.Chain) == 0 && saw != "" {
		found.ok(step, "%s", saw)
	}
	r.include(found)
}

func (r *Report) include(other *Report) {
	for _, link := range other.Chain {
		r.add(link)
	}
	for _, note := range other.Notes {
		r.note("%s", note)
	}
}

func (r *Report) broken(step, reason string, status int, fix, format string, args ...any) {
	r.add(Link{Step: step, State: Broken, Reason: reason, HTTPStatus: status, Fix: fix, Message: fmt.Sprintf(format, args...)})
}

// preferLaterCause leaves the last link as the cause only if no later one is broken.
func (r *Report) preferLaterCause() { r.Chain[len(r.Chain)-1].State = Affected }

func (r *Report) unknown(step, format string, args ...any) {
	r.add(Link{Step: step, State: Unknown, Reason: "CannotKnow", Message: fmt.Sprintf(format, args...)})
}

// unevaluated adds a link if anything that may change the answer is named.
func (r *Report) unevaluated(step, subject string, names []string) {
	if len(names) > 0 {
		r.add(Link{Step: step, State: Unknown, Reason: "NotEvaluated", Message: subject + ", the plugin does not evaluate " + shortList(names)})
	}
}

// unread adds a link if there is an error, and reports whether there is.
func (r *Report) unread(step string, err error) bool {
	if err != nil {
		r.add(Link{Step: step, State: Unknown, Reason: "Forbidden", Message: strings.ReplaceAll(err.Error(), "\n", "; ")})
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
			cells[i] = OneLine(cell)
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
		say("No verdict: the steps marked unknown could not be checked.")
	}
}

// OneLine makes text safe for a cell of a table on a terminal.
func OneLine(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ", "\f", " ", "\v", " ").Replace(printers.EscapeTerminal(text))
}

// shortList shortens a long list.
func shortList(items []string) string {
	const most = 5
	if items = distinct(items...); len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
