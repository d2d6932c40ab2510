// Package workspace reconciles Workspaces.
package workspace

import (
	"context"
	"errors"
	"flag"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/activity/grant"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload/apply"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/culling"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/kind"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/probe"
)

// Component is the source of the controller's events.
const Component = "workspaces-controller"

// +kubebuilder:rbac:groups=kubeflow.org,resources=workspaces,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=kubeflow.org,resources=workspaces/status,verbs=patch
// +kubebuilder:rbac:groups=kubeflow.org,resources=workspaces/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apps,resources=statefulsets/scale,verbs=update
// +kubebuilder:rbac:groups=kueue.x-k8s.io,resources=workloads,verbs=list
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=get;list;watch;create;patch

// Options are the controller's own settings. [Options.BindFlags] sets the defaults.
type Options struct {
	prober       probe.Prober
	probeAccount grant.Account
	exposure     expose.Options
}

// BindFlags reads the environment and defines the flags.
func (o *Options) BindFlags(flags *flag.FlagSet) error {
	o.probeAccount = grant.Account{Namespace: "kubeflow-workspaces", Name: Component}
	return errors.Join(
		envflag.Var(flags, &o.prober.ViaService, envflag.Bool, "probe-via-service",
			"Send the Jupyter probe to the Service's DNS name, not to the pod's IP.", "PROBE_VIA_SERVICE"),
		o.probeAccount.BindFlags(flags),
		o.exposure.BindFlags(flags),
		o.exposure.BindStoppedPage(flags),
		activity.BindKernelsAndTerminalsOnly(flags, &o.prober.KernelsAndTerminalsOnly),
	)
}

// Setup adds the reconcilers of Workspaces and of their kinds to the manager.
func (o *Options) Setup(mgr manager.Manager, settings routing.Settings) error {
	owner := &v1beta1.Workspace{}
	writer := events.NewWriter(mgr, Component)
	servers, serversErr := apply.NewStatefulSets(mgr, owner, childrenOfWorkspaces, v1beta1.WorkspaceNameLabel)
	exposer, exposerErr := expose.New(mgr, owner, childrenOfWorkspaces, servers, settings, o.exposure)
	accounts, accountsErr := owned.NewSet(mgr, owner, &corev1.ServiceAccount{}, owned.Options{Recognize: recognizeAccount, NameLabel: v1beta1.WorkspaceNameLabel})
	bindings, bindingsErr := owned.NewSet(mgr, owner, &rbacv1.RoleBinding{}, owned.Options{Recognize: recognizeBinding, NameLabel: v1beta1.WorkspaceNameLabel})
	grants, grantsErr := grant.New(mgr, owner, grant.Options{Account: o.probeAccount, TrustDomain: settings.TrustDomain})
	executor, executorErr := probe.NewExecutor(mgr.GetConfig())
	if err := errors.Join(serversErr, exposerErr, accountsErr, bindingsErr, executorErr, grantsErr); err != nil {
		return err
	}
	if err := kind.Setup(mgr, writer); err != nil {
		return err
	}
	prober := o.prober
	prober.Executor, prober.ClusterDomain = executor, settings.ClusterDomain
	culler := culling.New(mgr.GetClient(), mgr.GetAPIReader(), prober.Prepare, time.Now)
	if err := culler.RegisterMetrics(activity.CauseIdle); err != nil {
		return err
	}
	c := &controller{
		client: mgr.GetClient(), server: mgr.GetAPIReader(), events: writer, settings: settings,
		accounts: accounts, bindings: bindings, servers: servers, exposer: exposer, culler: culler, prober: prober,
		grants: grants,
	}
	return reconciler.Add(mgr, reconciler.Loop[*v1beta1.Workspace]{
		Empty:   owner,
		Events:  writer,
		Sources: append(slices.Concat(exposer.Sources(), servers.Sources(), grants.Sources()), accounts, bindings, culler.Scheduler, kindSource(mgr)),
		Step:    c.reconcile,
		Urgent: func(w *v1beta1.Workspace) bool {
			return w.Status.State == "" || w.Spec.Paused != (w.Status.State == v1beta1.StatePaused)
		},
		Ignore:   culler.WasStored,
		Gone:     c.culler.Forget,
		TakeBack: c.takeBack,
	})
}

// kindSource requeues a kind's Workspaces when its spec changes. There may be thousands, so they get a
// low priority, behind users' own changes.
func kindSource(mgr manager.Manager) source.Source {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	requeue := func(ctx context.Context, changed client.Object, q queue) {
		workspaces, err := kind.Workspaces(ctx, mgr.GetCache(), changed.GetName())
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot requeue the Workspaces of a kind", "kind", changed.GetName())
		}
		requests := make([]reconcile.Request, len(workspaces))
		for i := range workspaces {
			requests[i].NamespacedName = client.ObjectKeyFromObject(&workspaces[i])
		}
		prioritized := q.(priorityqueue.PriorityQueue[reconcile.Request]) //nolint:forcetypeassert // the queue of a controller, and of a dry run
		prioritized.AddWithOpts(priorityqueue.AddOpts{Priority: new(handler.LowPriority)}, requests...)
	}
	return source.Kind[client.Object](mgr.GetCache(), &v1beta1.WorkspaceKind{}, handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { requeue(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { requeue(ctx, e.ObjectNew, q) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { requeue(ctx, e.Object, q) },
	}, kind.SpecChanged())
}
