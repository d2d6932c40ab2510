package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

func (p *plugin) completeFlags(root *cobra.Command) error {
	return errors.Join(
		root.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)),
		root.RegisterFlagCompletionFunc("namespace", func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return startingWith(typed, "", p.namesOf(command.Context(), "namespaces")), cobra.ShellCompDirectiveNoFileComp
		}))
}

// completeObject offers Kubeflow's kinds, and then the names of any kind's objects.
func (p *plugin) completeObject(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	resource, _, hasKind := strings.Cut(typed, "/")
	switch {
	case len(args) == 1 && !strings.Contains(args[0], "/"):
		return startingWith(typed, "", p.namesOf(command.Context(), args[0])), cobra.ShellCompDirectiveNoFileComp
	case len(args) > 0 || hasKind && resource == "":
		return nil, cobra.ShellCompDirectiveNoFileComp
	case hasKind:
		return startingWith(typed, resource+"/", p.namesOf(command.Context(), resource)), cobra.ShellCompDirectiveNoFileComp
	}
	var kinds []string
	for _, kind := range routes.Kinds {
		kinds = append(kinds, strings.ToLower(kind.Kind)+"/")
	}
	return startingWith(typed, "", kinds), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func startingWith(typed, prefix string, names []string) (found []string) {
	for _, name := range names {
		if strings.HasPrefix(prefix+name, typed) {
			found = append(found, prefix+name)
		}
	}
	return found
}

// namesOf returns none on any error, since a shell has no place to show one.
func (p *plugin) namesOf(ctx context.Context, resource string) (names []string) {
	cluster, connectErr := read.Connect(p.kubectl)
	namespace, _, namespaceErr := p.kubectl.ToRawKubeConfigLoader().Namespace()
	if connectErr != nil || namespaceErr != nil {
		return nil
	}
	kind, err := cluster.Mapper.KindFor(schema.ParseGroupResource(strings.ToLower(resource)).WithVersion(""))
	if err != nil {
		return nil
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	_ = cluster.List(ctx, list, client.InNamespace(namespace))
	for _, object := range list.Items {
		names = append(names, object.Name)
	}
	return names
}
