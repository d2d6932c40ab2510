// Package notebook reconciles Notebooks.
package notebook

import (
	"errors"
	"flag"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity/grant"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/host"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload/apply"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/internal/culling"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
)

// Component is the source of the controller's events.
const Component = "notebook-controller"

// +kubebuilder:rbac:groups=kubeflow.org,resources=notebooks,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=kubeflow.org,resources=notebooks/status,verbs=patch
// +kubebuilder:rbac:groups=kubeflow.org,resources=notebooks/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apps,resources=statefulsets/scale,verbs=update
// +kubebuilder:rbac:groups=kueue.x-k8s.io,resources=workloads,verbs=list
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=get;list;watch;create;patch

// Options are the controller's own settings.
type Options struct {
	addFSGroup bool
	extraPorts portList
	culling    culling.Options
	exposure   expose.Options
}

// DefaultOptions returns Kubeflow's defaults.
func DefaultOptions() *Options { return &Options{addFSGroup: true, culling: culling.DefaultOptions()} }

// BindFlags reads the environment and defines the flags.
func (o *Options) BindFlags(flags *flag.FlagSet) error {
	return errors.Join(
		envflag.Var(flags, &o.addFSGroup, envflag.Bool, "add-fsgroup", "Give a pod without a security context fsGroup 100.", "ADD_FSGROUP"),
		envflag.Var(flags, &o.extraPorts, parseAllowedPorts, "allowed-extra-ports",
			"Ports that a Notebook may have routed besides its server's, comma-separated; none if unset.", "ALLOWED_EXTRA_PORTS"),
		o.culling.BindFlags(flags),
		o.exposure.BindFlags(flags),
		o.exposure.BindStoppedPage(flags),
	)
}

// Setup adds the controller to the manager.
func (o *Options) Setup(mgr manager.Manager, settings routing.Settings) error {
	owner := &v1beta1.Notebook{}
	writer := events.NewWriter(mgr, Component, v1.GroupVersion.WithKind("Notebook"))
	servers, serversErr := apply.NewStatefulSets(mgr, owner, childrenOfNotebooks, selectorLabel)
	exposer, exposerErr := expose.New(mgr, owner, childrenOfNotebooks, servers, settings, o.exposure)
	counters, countersErr := registerMetrics(mgr)
	leases, leasesErr := host.Leases(mgr)
	grants, grantsErr := grant.New(mgr, owner, o.culling.Grants(settings.TrustDomain))
	culler := culling.New(mgr.GetClient(), leases, writer, o.culling, settings.ClusterDomain)
	if err := errors.Join(serversErr, exposerErr, countersErr, leasesErr, grantsErr, culler.RegisterMetrics()); err != nil {
		return err
	}
	if err := errors.Join(addRepeater(mgr, servers, writer), mgr.Add(culler)); err != nil {
		return err
	}
	c := &controller{
		client: mgr.GetClient(), options: *o, settings: settings,
		servers: servers, exposer: exposer, culler: culler, grants: grants, counters: counters,
	}
	return reconciler.Add(mgr, reconciler.Loop[*v1beta1.Notebook]{
		Empty:    owner,
		Events:   writer,
		Sources:  append(slices.Concat(exposer.Sources(), servers.Sources(), grants.Sources()), culler.Source()),
		Step:     c.reconcile,
		Urgent:   isAwaited,
		Gone:     culler.Forget,
		TakeBack: c.takeBack,
	})
}
