package ship_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// container is an image's program, run the way its Deployment says.
type container struct {
	*process.Process
	user, metricsURL string
}

// startContainer does the kubelet's part. Beyond the Deployment's arguments and environment, it passes only
// what a pod has of its own: its addresses, namespace, credentials and /tmp.
func startContainer(t *testing.T, root string, part manifests) container {
	t.Helper()
	deployment := typed[appsv1.Deployment](t, part.find(t, "Deployment", ""))
	pod, manager := deployment.Spec.Template.Spec, managerOf(deployment.Spec.Template.Spec)
	metrics, probes, tmp := process.FreeAddress(), process.FreeAddress(), t.TempDir()
	command := exec.Command(filepath.Join(root, manager.Command[0]), slices.Concat(manager.Command[1:], manager.Args)...)
	command.Args = append(command.Args, "--metrics-bind-address="+metrics, "--health-probe-bind-address="+probes, "--leader-election-namespace="+deployment.Namespace)
	command.Env = []string{"HOME=" + tmp, "TMPDIR=" + filepath.Join(tmp, "tmp"), "KUBECONFIG=" + kubeconfigOf(t, deployment.Namespace, pod.ServiceAccountName)}
	for variable, value := range harness.Environment(t, deployment) {
		command.Env = append(command.Env, variable+"="+value)
	}
	if hooks := registerWebhooks(t, part); hooks != nil {
		harness.Must(t, os.CopyFS(filepath.Join(tmp, manager.VolumeMounts[0].MountPath), os.DirFS(hooks.LocalServingCertDir)))
		command.Args = append(command.Args, "--webhook-host="+hooks.LocalServingHost, "--webhook-port="+strconv.Itoa(hooks.LocalServingPort))
	}
	running, err := process.Start(command, filepath.Join(tmp, "log"))
	harness.Must(t, err)
	t.Cleanup(func() {
		running.Stop()
		if t.Failed() {
			log := running.Log()
			t.Logf("the log of %s ends with:\n%s", deployment.Name, log[max(0, len(log)-4000):])
		}
	})
	harness.Must(t, running.Await(t.Context(), func() bool {
		return cluster.AnswersOK(t.Context(), "http://"+probes+manager.ReadinessProbe.HTTPGet.Path) &&
			cluster.AnswersOK(t.Context(), "http://"+probes+manager.LivenessProbe.HTTPGet.Path)
	}))
	return container{running, fmt.Sprintf("system:serviceaccount:%s:%s", deployment.Namespace, pod.ServiceAccountName), "https://" + metrics + "/metrics"}
}

func tokenOf(t *testing.T, namespace, account string) string {
	request := &authenticationv1.TokenRequest{}
	harness.Must(t, harness.Cluster.Client.SubResource("token").Create(t.Context(),
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account}}, request))
	return request.Status.Token
}

func kubeconfigOf(t *testing.T, namespace, account string) string {
	config, err := clientcmd.Load(harness.Cluster.Environment.KubeConfig)
	harness.Must(t, err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: tokenOf(t, namespace, account)}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	harness.Must(t, clientcmd.WriteToFile(*config, path))
	return path
}

// registerWebhooks installs the shipped configurations with a loopback address in place of the Service.
func registerWebhooks(t *testing.T, part manifests) *envtest.WebhookInstallOptions {
	configurations := part.only(webhookKinds...)
	if len(configurations) == 0 {
		return nil
	}
	hooks := &envtest.WebhookInstallOptions{LocalServingHost: process.Loopback}
	for _, object := range configurations.only("MutatingWebhookConfiguration") {
		hooks.MutatingWebhooks = append(hooks.MutatingWebhooks, typed[admissionv1.MutatingWebhookConfiguration](t, object))
	}
	for _, object := range configurations.only("ValidatingWebhookConfiguration") {
		hooks.ValidatingWebhooks = append(hooks.ValidatingWebhooks, typed[admissionv1.ValidatingWebhookConfiguration](t, object))
	}
	t.Cleanup(func() {
		configurations.remove(t)
		harness.Must(t, hooks.Cleanup())
	})
	harness.Must(t, hooks.Install(harness.Cluster.Config))
	return hooks
}
