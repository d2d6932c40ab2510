package admission

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
)

const pageSize = 500

func optionPath(list string, id v1beta1.OptionID) *field.Path {
	return templatePath.Child("options", list, "values").Key(string(id))
}

func (f *findings) checkDefaults(kind *v1beta1.WorkspaceKind) {
	for _, list := range options.Lists(kind) {
		if list.Find(list.Default) == nil {
			f.add(refuse, field.Invalid(templatePath.Child("options", list.Field, "spawner", "default"), string(list.Default), "there is no such option"))
		}
	}
}

func (f *findings) checkRedirects(kind *v1beta1.WorkspaceKind) {
	for _, list := range options.Lists(kind) {
		circling := list.OnCircles()
		for _, option := range list.Entries {
			switch at := optionPath(list.Field, option.ID).Child("redirect", "to"); {
			case option.Redirect == nil:
			case list.Find(option.Redirect.To) == nil:
				f.add(refuse, field.Invalid(at, string(option.Redirect.To), "there is no such option"))
			case circling.Has(option.ID):
				f.add(refuse, field.Invalid(at, string(option.Redirect.To), "the redirects run in a circle"))
			}
		}
	}
}

// checkOptionsInUse lists the Workspaces, as the counts in the kind's status may lag.
func (f *findings) checkOptionsInUse(ctx context.Context, server client.Reader, old, kind *v1beta1.WorkspaceKind) error {
	type option struct {
		list string
		id   v1beta1.OptionID
	}
	altered := map[option]*field.Error{}
	before, after := options.Lists(old), options.Lists(kind)
	for i, list := range before {
		for _, was := range list.Entries {
			if is, at := after[i].Find(was.ID), optionPath(list.Field, was.ID); is == nil {
				altered[option{list.Field, was.ID}] = field.Forbidden(at, "cannot be removed")
			} else if !equality.Semantic.DeepEqual(was.Spec, is.Spec) {
				altered[option{list.Field, was.ID}] = field.Forbidden(at.Child("spec"), "cannot be changed")
			}
		}
	}
	for next := ""; len(altered) > 0; {
		var page v1beta1.WorkspaceList
		if err := server.List(ctx, &page, client.Limit(pageSize), client.Continue(next)); err != nil {
			return fmt.Errorf("list the Workspaces: %w", err)
		}
		for _, workspace := range page.Items {
			for _, list := range before {
				used := option{list.Field, list.ChosenBy(&workspace)}
				if violation := altered[used]; violation != nil && string(workspace.Spec.Kind) == kind.Name {
					violation.Detail += fmt.Sprintf(" while Workspace %s/%s uses it; add an option and redirect to that", workspace.Namespace, workspace.Name)
					f.add(refuse, violation)
					delete(altered, used)
				}
			}
		}
		if next = page.Continue; next == "" {
			break
		}
	}
	return nil
}
