package workspaces_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// serveExec answers the API server as a kubelet would, and runs the command on this machine.
func serveExec(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{remotecommand.StreamProtocolV4Name}); err != nil || !strings.HasSuffix(r.URL.Path, "/main") {
		return
	}
	const streamCount = 4
	opened := make(chan httpstream.Stream, streamCount)
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() { <-replied; opened <- stream }()
		return nil
	})
	if connection == nil {
		return
	}
	defer func() { _ = connection.Close() }()
	streams := map[string]httpstream.Stream{}
	for range streamCount {
		stream := <-opened
		streams[stream.Headers().Get(corev1.StreamType)] = stream
	}
	words := r.URL.Query()[corev1.ExecCommandParam]
	command := exec.CommandContext(r.Context(), words[0], words[1:]...)
	// Like a container runtime, it gives the command a session, and does not wait for the end of its input.
	command.Stdout, command.Stderr, command.SysProcAttr = streams[corev1.StreamTypeStdout], streams[corev1.StreamTypeStderr], &syscall.SysProcAttr{Setsid: true}
	stdin, err := command.StdinPipe()
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(stdin, streams[corev1.StreamTypeStdin])
		_ = stdin.Close()
	}()
	command.WaitDelay = time.Second
	status := metav1.Status{Status: metav1.StatusSuccess}
	if exit, failed := errors.AsType[*exec.ExitError](command.Run()); failed {
		status = metav1.Status{Status: metav1.StatusFailure, Reason: remotecommand.NonZeroExitCodeReason, Details: &metav1.StatusDetails{
			Causes: []metav1.StatusCause{{Type: remotecommand.ExitCodeCauseType, Message: fmt.Sprint(exit.ExitCode())}},
		}}
	}
	_ = json.NewEncoder(streams[corev1.StreamTypeError]).Encode(status)
}

func TestExecProbeRunsThroughTheAPIServer(t *testing.T) {
	kubelet := httptest.NewTLSServer(http.HandlerFunc(serveExec))
	t.Cleanup(kubelet.Close)
	address := netip.MustParseAddrPort(kubelet.Listener.Addr().String())
	host := &corev1.Node{ObjectMeta: metav1.ObjectMeta{GenerateName: "node-"}, Status: corev1.NodeStatus{
		Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.Addr().String()}},
		DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(address.Port())}},
	}}
	harness.Create(t, host)
	start(t, harness.Neither)

	// The probe comes once the pod has its node, and pauses after an idle hour.
	probing := func(t *testing.T, body string, timeout int32) *workspace {
		t.Helper()
		k := createKind(t)
		w := create(t, k)
		pod := runningPod(t, w)
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: host.Name}}
		harness.Must(t, harness.Cluster.Client.SubResource("binding").Create(t.Context(), pod, binding))
		await(t, w, func(w *workspace) error {
			return harness.Expect(w.Status.PodTemplatePod.NodeName == host.Name, "it shows no node")
		})
		edit(t, k, func(k *kind) {
			probed(k)
			k.Spec.PodTemplate.ActivityProbe.Jupyter = nil
			k.Spec.PodTemplate.ActivityProbe.PodExec = &v1beta1.PodExecProbe{Script: "#!/bin/sh\n" + body, TimeoutSeconds: timeout}
		})
		return w
	}

	for name, c := range map[string]struct {
		reply        string
		lastActivity int64
	}{
		"an old last_activity": {`{"last_activity": "` + longAgo + `"}`, time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC).UnixMilli()},
		"no activity":          {`{"has_activity": false}`, 0},
	} {
		parallel(t, "with "+name+", idle time counts from the first probe", func(t *testing.T) {
			first, second := survivesProbes(t, probing(t, "echo '"+c.reply+`' >"$OUTPUT_JSON_PATH"`, 60), v1beta1.ProbeSuccess, "")
			got := second.Status.Activity
			if since := got.Rules.PauseWorkspace.EligibleAfter - 3600_000; got.LastActivity != c.lastActivity || since <= second.Status.LastRunningTime || since >= got.LastUpdate {
				t.Errorf("its activity went from %+v to %+v, and it is idle since %d", first.Status.Activity, got, since)
			}
		})
	}
	parallel(t, "a failure", func(t *testing.T) {
		await(t, probing(t, "echo oops >&2; exit 3", 60), probeEnded(v1beta1.ProbeFailure, `exit code 3; it printed "oops"`, 0))
	})
	parallel(t, "a flood", func(t *testing.T) {
		await(t, probing(t, `head -c 3000000 /dev/zero >"$OUTPUT_JSON_PATH"`, 60), probeEnded(v1beta1.ProbeFailure, "more than 1 MiB", 0))
	})
	parallel(t, "a timeout", func(t *testing.T) {
		await(t, probing(t, "sleep 3", 1), probeEnded(v1beta1.ProbeTimeout, "", 0))
	})
}
