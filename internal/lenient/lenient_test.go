package lenient_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/lenient"
)

func TestAnUnreadableValueIsEmptyAndNotLost(t *testing.T) {
	for text, cause := range map[string]string{`{"port":80,"host":"a"}`: "", `{"host":"a","port":99999999999}`: "port"} {
		action := corev1.TCPSocketAction{Host: "earlier"}
		unreadable := lenient.Unmarshal([]byte(text), &action)
		if !strings.Contains(unreadable.Cause, cause) || (action == corev1.TCPSocketAction{}) != (cause != "") {
			t.Errorf("%s gives %+v, %q", text, action, unreadable.Cause)
		}
		if again, err := unreadable.Marshal(action); err != nil || string(again) != text {
			t.Errorf("%s is written back as %s, %v", text, again, err)
		}
	}
}
