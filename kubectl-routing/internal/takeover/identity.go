package takeover

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/lists"
	"github.com/kubeflowrouting/kubeflow-routing/internal/podenv"
)

const identityHeadersVariable = "ROUTE_IDENTITY_HEADERS"

// identityHeaders returns the headers that Kubeflow's other programs trust, besides those that no route may change anyway.
func (c *checker) identityHeaders(ctx context.Context) (headers []string) {
	unread := func(namespace string, err error) {
		add(&c.Unread, Finding{Object: "USERID_HEADER in the namespace " + namespace, Reason: "Forbidden", Message: err.Error()})
	}
	inSecret := func(deployment string) {
		add(&c.Unread, Finding{Object: "Deployment " + deployment, Reason: "InSecret",
			Message: "USERID_HEADER may come from a Secret: check that " + identityHeadersVariable + " lists it"})
	}
	var withSecrets []string
	for _, namespace := range []string{"kubeflow", "kubeflow-system", "kubeflow-workspaces"} {
		var deployments appsv1.DeploymentList
		if err := c.cluster.List(ctx, &deployments, client.InNamespace(namespace)); err != nil {
			unread(namespace, err)
		}
		for _, deployment := range deployments.Items {
			for _, container := range deployment.Spec.Template.Spec.Containers {
				// With any other error, the container cannot start.
				found, err := podenv.Resolve(&container, c.cluster.ConfigMaps(ctx, namespace), nil)
				if apierrors.IsForbidden(err) {
					unread(namespace, err)
				}
				if slices.Contains(found.Unknown, "USERID_HEADER") {
					inSecret(namespace + "/" + deployment.Name)
				}
				if len(found.Secrets) > 0 {
					withSecrets = append(withSecrets, namespace+"/"+deployment.Name)
				}
				headers = append(headers, found.Variables["USERID_HEADER"], found.Variables["GROUPS_HEADER"])
				for _, flag := range flagsIn(found.Args) {
					if flag.name == "userid-header" || flag.name == "groups-header" {
						headers = append(headers, flag.value)
					}
				}
			}
		}
	}
	// Kubeflow's programs must agree on the header, so one that shows it speaks for all.
	if strings.Join(headers, "") == "" {
		for _, deployment := range withSecrets {
			inSecret(deployment)
		}
	}
	return headersBesides(strings.Join(headers, ","), "kubeflow-userid,kubeflow-groups")
}

// headersBesides takes comma-separated lists, and returns the headers that only the first has.
func headersBesides(headers, others string) []string {
	all, _ := lists.Split(strings.ToLower(headers))
	listed, _ := lists.Split(strings.ToLower(others))
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(header string) bool { return slices.Contains(listed, header) })
}

// unprotectedHeaders returns the identity headers that a controller's variables let a route change.
func (c *checker) unprotectedHeaders(ctx context.Context, variables map[string]string) []string {
	return headersBesides(strings.Join(c.identityHeaders(ctx), ","), variables[identityHeadersVariable])
}
