// Package takeover writes a site's kustomization from the live objects, and lists what stands in the way of
// applying it. Each live value that the apply would lose is carried into the site, reported, or listed as harmless.
package takeover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
)

// Options are the command's arguments.
type Options struct {
	// Dir holds the site, and Source is a checkout of this project or its git URL.
	Dir, Source string
	// Mode names an overlay. Default sidecar or standalone, with the back ends that run today.
	Mode string
	// Registry and Tag name the images.
	Registry, Tag string
	// Overwrite replaces a kustomization that exists. By default that one is checked.
	Overwrite bool
	// AcceptLosses makes a note of what the site does not carry over. By default that is a problem.
	AcceptLosses bool
}

// Report is the result.
type Report struct {
	Kustomization string `json:"kustomization"`
	// Written is false if the file was there before, and was left as it is.
	Written bool `json:"written"`
	// Problems would make the apply or a controller fail, or lose something.
	Problems []Finding `json:"problems"`
	// Notes need no action.
	Notes []Finding `json:"notes"`
	// Unread are the checks that a missing permission or a Secret prevented.
	Unread []Finding `json:"unread"`
}

// Finding is one thing to tell the operator.
type Finding struct {
	Object  string `json:"object"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

var (
	registryPattern = regexp.MustCompile(`^[\w.-]+(:\d+)?(/[a-z0-9._-]+)*/?$`)
	tagPattern      = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
)

// Run writes the site unless it exists, and checks what it renders against the cluster.
func Run(ctx context.Context, cluster *read.Cluster, options Options) (*Report, error) {
	r := &Report{Kustomization: filepath.Join(options.Dir, "kustomization.yaml"), Problems: []Finding{}, Notes: []Finding{}, Unread: []Finding{}}
	options.Registry, options.Tag = strings.TrimSpace(options.Registry), strings.TrimSpace(options.Tag)
	options.Mode = strings.ToLower(strings.TrimSpace(options.Mode))
	c := &checker{Report: r, cluster: cluster, acceptLosses: options.AcceptLosses}
	_, err := os.Stat(r.Kustomization)
	switch r.Written = options.Overwrite || errors.Is(err, fs.ErrNotExist); {
	case !r.Written:
	case !registryPattern.MatchString(options.Registry):
		err = fmt.Errorf("--image-registry is %q: it takes the REGISTRY that you gave make push, as in registry.example/kubeflow", options.Registry)
	case !tagPattern.MatchString(options.Tag):
		err = fmt.Errorf("--image-tag is %q: it takes the VERSION that you gave make push, as in v0.1.0", options.Tag)
	default:
		err = c.writeSite(ctx, options)
	}
	if err != nil {
		return nil, err
	}
	site, err := render(options.Dir)
	if err != nil {
		return nil, err
	}
	if err := c.load(ctx, site); err != nil {
		return nil, err
	}
	if err := c.checkObjects(ctx); err != nil {
		return nil, err
	}
	for _, p := range c.pairs {
		if err := c.checkController(ctx, p); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (c *checker) load(ctx context.Context, site manifests) (err error) {
	c.site = site
	c.pairs, err = readLiveControllers(ctx, c.cluster, site)
	return err
}

// Verdict says whether something is in the way, and whether every check was made.
func (r *Report) Verdict() (faulty, complete bool) { return len(r.Problems) > 0, len(r.Unread) == 0 }

// Print writes the report for people.
func (r *Report) Print(out io.Writer) {
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(out, format+"\n", args...) }
	if r.Written {
		say("Wrote %s with the settings of the live controllers.", r.Kustomization)
	} else {
		say("Checked %s as it is. --overwrite writes it again.", r.Kustomization)
	}
	section := func(title string, findings []Finding) {
		if len(findings) > 0 {
			say("\n%s:", title)
		}
		for _, f := range findings {
			if say("  %s: %s", f.Object, f.Message); f.Fix != "" {
				say("    Fix: %s", f.Fix)
			}
		}
	}
	section("Notes", r.Notes)
	section("Not checked", r.Unread)
	section("In the way", r.Problems)
	switch faulty, complete := r.Verdict(); {
	case faulty:
		say("\nDo not apply yet. Fix these, and run this command again.")
	case !complete:
		say("\nNothing that could be read is in the way.")
	default:
		say("\nNothing is in the way of: kubectl apply -k %s", filepath.Dir(r.Kustomization))
	}
}
