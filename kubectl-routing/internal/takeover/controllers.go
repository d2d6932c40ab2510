package takeover

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
)

const (
	managerName    = "manager"
	workspacesName = "workspaces-controller"
)

// controller names the objects of one controller. Kubeflow's Deployment and ours share a name.
type controller struct {
	// name is that of the program and of its image, and configMap that of our generator.
	name, deployment, configMap, crd string
	// istioIsOptIn says that Kubeflow's program writes no VirtualService unless USE_ISTIO is set.
	istioIsOptIn bool
}

var controllers = []controller{
	{"notebook-controller", "notebook-controller-deployment", "notebook-controller-config", "notebooks.kubeflow.org", true},
	{"tensorboard-controller", "tensorboard-controller-deployment", "tensorboard-controller-config", "tensorboards.tensorboard.kubeflow.org", false},
	{"pvcviewer-controller", "pvcviewer-controller-manager", "pvcviewer-config", "pvcviewers.kubeflow.org", false},
	{workspacesName, "workspaces-controller", "workspaces-config", "workspaces.kubeflow.org", true},
}

// pair is a controller in the manifests and in the cluster.
type pair struct {
	controller
	// live is nil if the cluster has no such Deployment. settings are then empty.
	ours, live *appsv1.Deployment
	settings
}

func (p pair) object() string { return "Deployment " + p.ours.Namespace + "/" + p.deployment }

func (p pair) liveEnv() []corev1.EnvVar {
	if p.live == nil {
		return nil
	}
	return managerOf(p.live).Env
}

// readLiveControllers reads the live side of each controller that the manifests have.
func readLiveControllers(ctx context.Context, cluster *read.Cluster, all manifests) ([]pair, error) {
	var pairs []pair
	for _, c := range controllers {
		ours, err := all.deployment(c.deployment)
		if err != nil {
			return nil, err
		}
		if ours == nil {
			continue
		}
		p := pair{controller: c, ours: ours, live: &appsv1.Deployment{}}
		switch err = cluster.Get(ctx, client.ObjectKeyFromObject(ours), p.live); {
		case read.Absent(err):
			p.live, err = nil, nil
		case err != nil:
		case managerOf(p.live) == nil:
			err = fmt.Errorf("it has no container called %s, so an apply would add ours beside it: rename its container first", managerName)
		default:
			p.settings, err = settingsOf(managerOf(p.live), cluster.ConfigMaps(ctx, ours.Namespace))
			p.pinBackends(c)
		}
		if err != nil {
			return nil, fmt.Errorf("read the settings of %s: %w", p.object(), err)
		}
		pairs = append(pairs, p)
	}
	if !slices.ContainsFunc(pairs, func(p pair) bool { return p.live != nil }) {
		return nil, errors.New("this cluster has none of the controllers' Deployments: check --context, or see docs/guides/install.md for a first installation")
	}
	return pairs, nil
}

// managerOf returns nil if the Deployment has no container of the usual name.
func managerOf(deployment *appsv1.Deployment) *corev1.Container {
	containers := deployment.Spec.Template.Spec.Containers
	if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == managerName }); i >= 0 {
		return &containers[i]
	}
	return nil
}
