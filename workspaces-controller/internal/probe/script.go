package probe

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// wrapper saves its input up to the line $1 as the file $1, runs it, and prints the file $2. The script
// never passes through a command line, and the image needs only sh, cat, chmod and rm.
//
// A container runtime lets an abandoned exec run on, but closes its input. So the wrapper watches its
// input, and then kills its process group, which is the exec's own. If memory runs out meanwhile, the
// kernel is to kill the script and not the server.
const wrapper = `trap 'rm -f "$1" "$2"' EXIT
trap 'exit 1' HUP INT PIPE TERM
{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null
while IFS= read -r line && [ "$line" != "$1" ]; do printf '%s\n' "$line"; done >"$1" || exit
[ "$line" = "$1" ] && chmod 700 "$1" || exit
exec 3<&0
{ read -r line <&3; rm -f "$1" "$2"; kill -s KILL -- -$$; } >/dev/null 2>&1 &
watcher=$!
OUTPUT_JSON_PATH=$2 "$1" </dev/null >/dev/null 3<&-
status=$?
trap '' TERM
{ kill -s KILL $watcher; kill -s TERM -- -$$; wait; } 2>/dev/null
[ $status = 0 ] || exit $status
if [ -f "$2" ]; then cat "$2"; fi`

// UnixScript returns the script as it is run. With a carriage return, its first line would name no
// interpreter.
func UnixScript(script string) string { return strings.ReplaceAll(script, "\r\n", "\n") }

func (p Prober) prepareScript(pod *corev1.Pod, spec v1beta1.PodExecProbe) activity.Probe {
	key := client.ObjectKeyFromObject(pod)
	return func(ctx context.Context) activity.Answer {
		ctx, stop := context.WithTimeoutCause(ctx, time.Duration(spec.TimeoutSeconds)*time.Second, activity.ErrTimeout)
		defer stop()
		ctx, abort := context.WithCancelCause(ctx)
		defer abort(nil)

		stdout, stderr := &cappedBuffer{abort: abort}, &cappedBuffer{abort: abort}
		file := "/tmp/activity-probe-" + rand.Text()
		stdin := io.MultiReader(strings.NewReader(UnixScript(spec.Script)+"\n"+file+"\n"), openUntil(ctx.Done()))
		err := p.Executor.Exec(ctx, key, []string{"/bin/sh", "-c", wrapper, "sh", file, file + ".json"},
			Streams{Stdin: stdin, Stdout: stdout, Stderr: stderr})
		switch cause := context.Cause(ctx); {
		case errors.Is(cause, errTooMuchOutput) || cause != nil && err != nil:
			return activity.Answer{Err: fmt.Errorf("the script was abandoned: %w", cause)}
		case err != nil && len(stderr.bytes()) > 0:
			return activity.Answer{Err: fmt.Errorf("the script failed: %w; it printed %.200q", err, bytes.TrimSpace(stderr.bytes()))}
		case err != nil:
			return activity.Answer{Err: fmt.Errorf("the script failed: %w", err)}
		}
		return readScriptReply(stdout.bytes())
	}
}

// openUntil is an input with no content, which ends when the channel is closed.
type openUntil <-chan struct{}

func (done openUntil) Read([]byte) (int, error) {
	<-done
	return 0, io.EOF
}

// readScriptReply takes has_activity over last_activity, and silence for activity.
func readScriptReply(text []byte) activity.Answer {
	var reply struct {
		HasActivity  *bool   `json:"has_activity"`
		LastActivity *string `json:"last_activity"`
	}
	if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))); len(text) > 0 && json.Unmarshal(text, &reply) != nil {
		return activity.Answer{Err: errors.New("$OUTPUT_JSON_PATH does not hold a JSON object with a boolean has_activity or a string last_activity")}
	}
	seen := activity.Observation{Busy: true}
	if reply.LastActivity != nil {
		last, err := activity.ParseTime(*reply.LastActivity)
		if err != nil {
			return activity.Answer{Err: fmt.Errorf("%w: %.40q", err, *reply.LastActivity)}
		}
		seen = activity.Observation{Times: []time.Time{last}}
	}
	if reply.HasActivity != nil {
		seen = activity.Observation{Busy: *reply.HasActivity}
	}
	return activity.Answer{Observation: seen}
}
