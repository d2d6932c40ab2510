package takeover

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// maxListed is how many objects a summary lists under one heading.
const maxListed = 10

// Preview is the dry runs of all the controllers in a site.
type Preview struct {
	Controllers []DryRun `json:"controllers"`
	details     bool
}

// DryRun is one controller's report, in parts.
type DryRun struct {
	Controller string `json:"controller"`
	// Heading names the cluster and the back ends.
	Heading string `json:"heading"`
	// Notes say how the settings differ from the pod's.
	Notes   []string `json:"notes,omitempty"`
	Summary []string `json:"summary"`
	// Details has each object's changes, if they were asked for.
	Details string `json:"details,omitempty"`
	// Disruptive says that a pod would restart or stop, or that an object would lose its route.
	Disruptive bool `json:"disruptive"`
}

// RunPreview runs each controller's program with the site's settings. kubeconfig is the value for KUBECONFIG.
func RunPreview(ctx context.Context, dir, kubeconfig string, details bool) (*Preview, error) {
	site, err := render(dir)
	if err != nil {
		return nil, err
	}
	var settings []byte
	for _, object := range site {
		if kind := object.GetKind(); kind == "Deployment" || kind == "ConfigMap" {
			text, err := object.MarshalJSON()
			if err != nil {
				return nil, err
			}
			settings = append(settings, text...)
		}
	}
	preview := &Preview{details: details}
	for _, c := range controllers {
		if site.find("Deployment", c.deployment) == nil {
			continue
		}
		run, err := dryRun(ctx, c.name, kubeconfig, settings)
		if err != nil {
			return nil, err
		}
		if !details {
			run.Details = ""
		}
		preview.Controllers = append(preview.Controllers, run)
	}
	if len(preview.Controllers) == 0 {
		return nil, fmt.Errorf("%s has none of the controllers' Deployments", dir)
	}
	return preview, nil
}

// programPath prefers the program beside the plugin, which comes from the same build.
func programPath(name string) (string, error) {
	if self, err := os.Executable(); err == nil {
		if beside, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return beside, nil
		}
	}
	found, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%w: make build writes the controllers to bin/", err)
	}
	return found, nil
}

func dryRun(ctx context.Context, name, kubeconfig string, settings []byte) (DryRun, error) {
	program, err := programPath(name)
	if err != nil {
		return DryRun{}, err
	}
	var report, notes strings.Builder
	command := exec.CommandContext(ctx, program, "--dry-run", "--settings-from=-")
	command.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(settings), &report, &notes
	// It exits with 1 if there are changes.
	if err := command.Run(); err != nil && command.ProcessState.ExitCode() != 1 {
		return DryRun{}, fmt.Errorf("run %s: %w\n%s", program, err, strings.TrimSpace(notes.String()))
	}
	run, err := splitReport(report.String())
	if err != nil {
		return run, fmt.Errorf("run %s: %w", program, err)
	}
	run.Controller, run.Notes = name, linesOf(notes.String())
	return run, nil
}

func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(char rune) bool { return char == '\n' })
}

// splitReport can go by the start of a line, since the report escapes line ends in users' text.
func splitReport(report string) (DryRun, error) {
	heading, _, _ := strings.Cut(report, "\n")
	at := strings.Index(report, "\nKubeflow's controller could ")
	if at < 0 {
		return DryRun{}, errors.New("its report has no summary")
	}
	summary := linesOf(report[at:])
	return DryRun{
		Heading: heading, Summary: summary, Details: strings.TrimSpace(report[len(heading):at]),
		Disruptive: !slices.Contains(summary, "No pod would restart.") || slices.Contains(summary, "Objects that would lose their route:"),
	}, nil
}

// shortened cuts each list of objects in a summary.
func shortened(summary []string) (lines []string) {
	for len(summary) > 0 {
		// A heading ends with a colon, and its items are indented.
		items := 0
		if strings.HasSuffix(summary[0], ":") {
			for items+1 < len(summary) && isItem(summary[items+1]) {
				items++
			}
		}
		lines = append(lines, summary[:1+min(items, maxListed)]...)
		if items > maxListed {
			lines = append(lines, fmt.Sprintf("  and %d more, which --details lists", items-maxListed))
		}
		summary = summary[1+items:]
	}
	return lines
}

// isItem tells an object's line from a count, which is indented too.
func isItem(line string) bool {
	rest, isIndented := strings.CutPrefix(line, "  ")
	return isIndented && rest != "" && rest[0] >= 'A' && rest[0] <= 'Z'
}

// Verdict says whether users would notice the change.
func (p *Preview) Verdict() (faulty, complete bool) {
	return slices.ContainsFunc(p.Controllers, func(run DryRun) bool { return run.Disruptive }), true
}

// Print writes the verdict, then the summaries, and then any details.
func (p *Preview) Print(out io.Writer) {
	verdict := "No controller would restart a pod or leave an object without its route."
	if disruptive, _ := p.Verdict(); disruptive {
		verdict = "A pod would restart or stop, or an object would lose its route."
	}
	_, _ = fmt.Fprintln(out, verdict)
	for _, run := range p.Controllers {
		summary := run.Summary
		if !p.details {
			summary = shortened(summary)
		}
		_, _ = fmt.Fprintf(out, "\n%s\n  %s\n", run.Heading, strings.Join(slices.Concat(run.Notes, summary), "\n  "))
	}
	for _, run := range p.Controllers {
		if run.Details != "" {
			_, _ = fmt.Fprintf(out, "\nDetails of %s:\n\n%s\n", run.Controller, run.Details)
		}
	}
}
