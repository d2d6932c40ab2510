package preview

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const waitsNote = "waits for the gateway to accept the new route"

// Result is what a real run would do.
type Result []owner

// HasChanges leaves out statuses and warnings, which only mirror the cluster.
func (r Result) HasChanges() bool {
	return slices.ContainsFunc(r, func(o owner) bool { return len(o.changes) > 0 })
}

// Err says why the result may be incomplete, with each cause once.
func (r Result) Err() error {
	var errs []error
	seen := map[string]bool{}
	for _, o := range r {
		for _, err := range o.errs {
			if !seen[err.Error()] {
				errs = append(errs, fmt.Errorf("%s: %w", o, err))
			}
			seen[err.Error()] = true
		}
	}
	return errors.Join(errs...)
}

// String is the report. What needs a decision comes last, where a long report leaves it in view.
func (r Result) String() string {
	var out page
	var obstacles, losesRoute, restarts []string
	for _, o := range r {
		out.owner(o)
		for _, obstacle := range o.obstacles {
			obstacles = append(obstacles, o.String()+": "+obstacle)
		}
		if o.losesRoute() {
			losesRoute = append(losesRoute, o.String())
		}
		for _, c := range o.changes {
			if c.pods != "" {
				restarts = append(restarts, fmt.Sprintf("%s: %s %s %s", o, c.kind, c.name, c.pods))
			}
		}
	}
	out.section("Kubeflow's controller could not take back:", obstacles, "Kubeflow's controller could take everything back.")
	if len(losesRoute) > 0 {
		out.section("Objects that would lose their route:", losesRoute, "")
	}
	out.section("Pods that would restart or stop:", restarts, "No pod would restart.")
	out.counts(r)
	return out.String()
}

type page struct{ strings.Builder }

// line escapes what a tenant's text could do to the report's lines or to a terminal.
func (p *page) line(format string, args ...any) {
	for _, char := range fmt.Sprintf(format, args...) {
		if unicode.IsGraphic(char) {
			p.WriteRune(char)
		} else {
			p.WriteString(strings.Trim(strconv.QuoteRune(char), "'"))
		}
	}
	p.WriteByte('\n')
}

func (p *page) owner(o owner) {
	if len(o.changes)+len(o.status)+len(o.Warnings) == 0 {
		return
	}
	p.line("%s", o)
	for _, c := range o.changes {
		note := c.pods
		if c.waits {
			note = waitsNote
		}
		p.line("  %s %s %s%s", c.verb, c.kind, c.name, inBrackets(note))
		for _, field := range c.fields {
			p.line("    %s", field)
		}
	}
	if len(o.status) > 0 {
		p.line("  status %s", strings.Join(o.status, ", "))
	}
	for _, w := range o.Warnings {
		p.line("  warning %s: %s", w.Reason, w.Message)
	}
	p.line("")
}

func (p *page) section(heading string, lines []string, none string) {
	if len(lines) == 0 {
		heading = none
	}
	p.line("%s", heading)
	for _, line := range lines {
		p.line("  %s", line)
	}
	p.line("")
}

func (p *page) counts(owners []owner) {
	rows, byVerb := map[string]int{}, map[string]int{}
	var read, waiting, statuses, warnings int
	for _, o := range owners {
		if !o.deleted {
			read++
		}
		statuses, warnings = statuses+min(len(o.status), 1), warnings+len(o.Warnings)
		for _, w := range o.Warnings {
			rows["warning "+w.Reason]++
		}
		for _, c := range o.changes {
			rows[c.kind+" to "+c.verb]++
			byVerb[c.verb]++
			if c.waits {
				waiting++
			}
		}
	}
	for _, row := range slices.Sorted(maps.Keys(rows)) {
		p.line("%6d %s", rows[row], row)
	}
	p.line("Objects read: %d. Statuses to update: %d. Warnings: %d.", read, statuses, warnings)
	var note string
	if waiting > 0 {
		note = fmt.Sprintf("%d waiting for the gateway", waiting)
	}
	p.line("%d to create, %d to change, %d to delete%s.", byVerb[verbCreate], byVerb[verbChange], byVerb[verbDelete], inBrackets(note))
}

func inBrackets(note string) string {
	if note == "" {
		return ""
	}
	return " (" + note + ")"
}
