// Package render executes a kind's templates, within limits on their size and work.
package render

import (
	"errors"
	"fmt"
	"strings"
	"text/template"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

const (
	// maxSize bounds a template and its output.
	maxSize = 64 << 10
	// maxWork bounds the bytes of template that a [Renderer] runs, counting each iteration of a loop and
	// each call again, plus the bytes that its functions return.
	maxWork = 1 << 20
)

var (
	errTooLong     = errors.New("a template may be at most 64 KiB long")
	errTooMuchText = errors.New("a template may give at most 64 KiB")
	errTooMuchWork = errors.New("the templates do more than 1 MiB of work")
)

// Renderer renders a group of templates that share one allowance of work.
type Renderer struct {
	pathOf func(v1beta1.PortID) string
	work   int
}

// New returns a renderer whose httpPathPrefix calls pathOf.
func New(pathOf func(v1beta1.PortID) string) *Renderer { return &Renderer{pathOf: pathOf} }

// Render executes text as a Go template without data. Text without an action is returned as it is.
func (r *Renderer) Render(text string) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if len(text) > maxSize {
		return "", errTooLong
	}
	if err := r.charge(len(text)); err != nil {
		return "", err
	}
	parsed, err := template.New("value").Funcs(r.functions()).Parse(text)
	if err != nil {
		return "", fmt.Errorf("does not parse: %w", err)
	}
	for _, defined := range parsed.Templates() {
		markIterations(defined.Root)
	}
	out := &output{onRound: func() error { return r.charge(len(text)) }}
	if err := parsed.Execute(out, nil); err != nil {
		return "", fmt.Errorf("does not execute: %w", err)
	}
	return out.text.String(), nil
}

func (r *Renderer) charge(work int) error {
	if r.work += work; r.work > maxWork {
		return errTooMuchWork
	}
	return nil
}
