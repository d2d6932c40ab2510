package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

var controllerRuns atomic.Int64

// Controller is a running binary from bin/.
type Controller struct {
	*process.Process
	// User is the name that the API server knows this run by.
	User string
	// MetricsURL and ProbeURL have no path.
	MetricsURL, ProbeURL string

	cluster  *Cluster
	webhooks *envtest.WebhookInstallOptions
}

// StartController runs a built controller under its generated ClusterRole, with its webhooks
// registered, and returns when it reports ready. Each setting is NAME=value or a --flag.
func (c *Cluster) StartController(ctx context.Context, name string, settings ...string) (*Controller, error) {
	metrics, probes := process.FreeAddress(), process.FreeAddress()
	controller := &Controller{
		User:       fmt.Sprintf("%s-%d", name, controllerRuns.Add(1)),
		MetricsURL: "http://" + metrics, ProbeURL: "http://" + probes, cluster: c,
	}
	kubeconfig, err := c.addUser(ctx, controller.User, filepath.Join(c.Checkout, name, "config", "base", "role.yaml"))
	if err != nil {
		return nil, fmt.Errorf("give %s its rights: %w", name, err)
	}
	command := exec.Command(filepath.Join(c.Checkout, "bin", name), "--metrics-bind-address="+metrics, "--health-probe-bind-address="+probes)
	command.Env = []string{"KUBECONFIG=" + kubeconfig, "TMPDIR=" + os.TempDir()}
	for _, setting := range settings {
		if strings.HasPrefix(setting, "-") {
			command.Args = append(command.Args, setting)
		} else {
			command.Env = append(command.Env, setting)
		}
	}
	manifests := filepath.Join(c.Checkout, name, "config", "base", "manifests.yaml")
	if _, err := os.Stat(manifests); err == nil && !slices.Contains(settings, "ENABLE_WEBHOOKS=false") {
		hooks := &envtest.WebhookInstallOptions{Paths: []string{manifests}, LocalServingHost: process.Loopback}
		controller.webhooks = hooks
		if err := c.installWebhooks(hooks); err != nil {
			return nil, errors.Join(fmt.Errorf("register the webhooks of %s: %w", name, err), controller.Stop())
		}
		command.Args = append(command.Args, "--webhook-host="+hooks.LocalServingHost,
			"--webhook-port="+strconv.Itoa(hooks.LocalServingPort), "--webhook-cert-dir="+hooks.LocalServingCertDir)
	}
	if controller.Process, err = process.Start(command, filepath.Join(c.Dir, controller.User+".log")); err == nil {
		// Readiness does not cover the metrics server, which may start a moment later.
		err = controller.Await(ctx, func() bool { return AnswersOK(ctx, controller.ProbeURL+"/readyz") && process.Listening(metrics) })
	}
	if err != nil {
		return nil, errors.Join(err, controller.Stop())
	}
	return controller, nil
}

// installWebhooks vouches for them, since the plugin cannot tell whether a webhook at a URL answers.
func (c *Cluster) installWebhooks(hooks *envtest.WebhookInstallOptions) error {
	if err := hooks.PrepWithoutInstalling(); err != nil {
		return err
	}
	const harmless = "routing.kubeflow.org/harmless"
	for _, configuration := range hooks.MutatingWebhooks {
		metav1.SetMetaDataAnnotation(&configuration.ObjectMeta, harmless, "true")
	}
	for _, configuration := range hooks.ValidatingWebhooks {
		metav1.SetMetaDataAnnotation(&configuration.ObjectMeta, harmless, "true")
	}
	return hooks.Install(c.Config)
}

// Stop ends the controller and unregisters its webhooks. It may be called again.
func (c *Controller) Stop() error {
	var errs []error
	if hooks := c.webhooks; hooks != nil {
		for _, configuration := range hooks.MutatingWebhooks {
			errs = append(errs, client.IgnoreNotFound(c.cluster.Client.Delete(context.Background(), configuration)))
		}
		for _, configuration := range hooks.ValidatingWebhooks {
			errs = append(errs, client.IgnoreNotFound(c.cluster.Client.Delete(context.Background(), configuration)))
		}
		errs, c.webhooks = append(errs, hooks.Cleanup()), nil
	}
	if c.Process != nil {
		c.Process.Stop()
	}
	return errors.Join(errs...)
}

// AllowLeases lets controllers hold Leases in the namespace, by which the plugin sees that they run. It returns their flags.
func (c *Cluster) AllowLeases(ctx context.Context, namespace string) ([]string, error) {
	err := c.Create(ctx, strings.NewReader(fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: %[1]s, name: leases}
rules: [{apiGroups: ["", coordination.k8s.io], resources: [leases, events], verbs: [get, create, update, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: %[1]s, name: leases}
roleRef: {kind: Role, name: leases}
subjects: [{kind: Group, name: %[2]q}]`, namespace, controllerGroup)))
	return []string{"--leader-elect", "--leader-election-namespace=" + namespace}, err
}

// ActAs returns a configuration with which the caller has a controller's rights, and is audited as one.
func (c *Cluster) ActAs(ctx context.Context, controller string) (*rest.Config, error) {
	kubeconfig, err := c.addUser(ctx, fmt.Sprintf("like-%s-%d", controller, controllerRuns.Add(1)), process.Root(controller, "config", "base", "role.yaml"))
	if err != nil {
		return nil, err
	}
	return clientcmd.BuildConfigFromFlags("", kubeconfig)
}

// addUser returns the path of a kubeconfig for a new user. The user's ClusterRole has its name, and
// the rules in the file.
func (c *Cluster) addUser(ctx context.Context, name, rolePath string) (string, error) {
	text, err := os.ReadFile(rolePath)
	if err != nil {
		return "", err
	}
	role := &rbacv1.ClusterRole{}
	if err := yaml.UnmarshalStrict(text, role); err != nil {
		return "", err
	}
	role.Name = name
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}},
	}
	if err := errors.Join(c.Client.Create(ctx, role), c.Client.Create(ctx, binding)); err != nil {
		return "", err
	}
	user, err := c.Environment.AddUser(envtest.User{Name: name, Groups: []string{controllerGroup}}, nil)
	if err != nil {
		return "", err
	}
	if text, err = user.KubeConfig(); err != nil {
		return "", err
	}
	path := filepath.Join(c.Dir, name+".kubeconfig")
	return path, os.WriteFile(path, text, 0o600)
}

// AnswersOK reports whether a GET ends in 200.
func AnswersOK(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}
