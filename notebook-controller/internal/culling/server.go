package culling

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/activity/grant"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

// Server is what the culler needs to probe a Notebook's server.
type Server struct {
	// Pod and Service are nil if there is none.
	Pod     *corev1.Pod
	Service *corev1.Service
	// Failing says that the server does not work, even if its pod is ready, as it is for a moment in a crash loop.
	Failing bool
	// BasePath is what the server sees in place of the Notebook's URL.
	BasePath string
	// NeverReadySince is since when the pod has failed to start. It is zero if the pod may hold work, or is queued.
	NeverReadySince time.Time
}

// isProbed is false for an unready server, which its pod's conditions explain better than a failed request would.
// If failures count as idle, it is false only until the server has run.
func (s Server) isProbed(options Options) bool {
	if options.cullUnknown {
		return s.hasRun()
	}
	return workload.IsReady(s.Pod) && (!s.Failing || activity.RunOf(s.Pod).AfterCleanExit)
}

func (s Server) hasRun() bool {
	name := diagnosis.ServerContainer(s.Pod)
	return slices.ContainsFunc(s.Pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.Name == name && (c.State.Running != nil || c.State.Terminated != nil || c.LastTerminationState.Terminated != nil)
	})
}

func (s Server) readySince() time.Time {
	for _, condition := range s.Pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

func (s Server) hasExtraPort() bool { return s.Service != nil && len(s.Service.Spec.Ports) > 1 }

// url uses the Service's name, because the mesh's policies allow the controller's requests only through the
// Service.
func (s Server) url(options Options, clusterDomain string) activity.Server {
	if options.dev {
		return activity.Server(fmt.Sprintf("http://%s/api/v1/namespaces/%s/services/%s:%s/proxy",
			options.devProxy, s.Service.Namespace, s.Service.Name, s.Service.Spec.Ports[0].Name))
	}
	return activity.Server(fmt.Sprintf("http://%s.%s.svc.%s", s.Service.Name, s.Service.Namespace, clusterDomain))
}

// jupyter returns the probe for a base path, without its server.
func (o Options) jupyter(basePath string) activity.Jupyter {
	// code-server has no base URL, so no other Notebook needs to be asked for its heartbeat.
	probe := activity.Jupyter{API: strings.TrimSuffix(basePath, "/") + "/api/", CodeServer: o.codeServer && basePath == "/"}
	if o.kernelsAndTerminalsOnly {
		probe.Scope = activity.KernelsAndTerminals
	}
	return probe
}

// Grants says where the culler may admit itself.
func (o Options) Grants(trustDomain string) grant.Options {
	return grant.Options{Account: o.account, TrustDomain: trustDomain, NeedsKernelsRule: true, Off: !o.enabled}
}

// Request returns what the mesh must admit for the probe of a server with this base path.
func (o Options) Request(port int32, basePath string) grant.Request {
	probe := o.jupyter(basePath)
	// An image that imitates the kernels redirects to one of these.
	redirects := slices.Compact([]string{probe.API + "kernels/", "/api/kernels/"})
	return grant.Request{Port: port, Paths: append(probe.Paths(), redirects...)}
}
