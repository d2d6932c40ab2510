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

func TestAQuantityThatWouldTakeHoursToParseIsUnreadable(t *testing.T) {
	for text, cause := range map[string]string{
		`{"containers":[{"resources":{"limits":{"cpu":"1e-999999999"}}}]}`:                         "containers[0].resources.limits.cpu",
		`{"volumes":[{"emptyDir":{"sizeLimit":" 1E+999999999"}}]}`:                                 "volumes[0].emptyDir.sizeLimit",
		`{"overhead":{"cpu":"0.` + strings.Repeat("0", 1<<20) + `1"}}`:                             "overhead.cpu",
		`{"overhead":{"cpu":"1e1000"}}`:                                                            "overhead.cpu",
		`{"overhead":{"cpu":"1e999","memory":"1000e3"}}`:                                           "",
		`{"overhead":{"cpu":"` + strings.Repeat("1", 200) + `"}}`:                                  "overhead.cpu",
		`{"overhead":{"cpu":"` + strings.Repeat("1", 199) + `"}}`:                                  "",
		`{"containers":[{"env":[{"value":"1e-999999999"}],"resources":{"limits":{"cpu":"1e3"}}}]}`: "",
	} {
		var spec corev1.PodSpec
		if got, _, _ := strings.Cut(lenient.Unmarshal([]byte(text), &spec).Cause, ":"); got != cause {
			t.Errorf("%.80s is unreadable at %q, not %q", text, got, cause)
		}
	}
}

func TestASpecOverTheLimitIsNotDecoded(t *testing.T) {
	type spec struct {
		Paused bool  `json:"paused"`
		Items  []int `json:"items"`
	}
	for size, tooLarge := range map[int]bool{lenient.MaxSpecSize: false, lenient.MaxSpecSize + 1: true, 10 * lenient.MaxSpecSize: true} {
		const start = `{"paused":true,"items":[1]`
		data := []byte(start + strings.Repeat(" ", size-len(start)-1) + "}")
		var decoded spec
		var rest struct {
			Paused bool `json:"paused"`
		}
		text := lenient.UnmarshalSpec(data, &decoded, &rest)
		if text.TooLarge() != tooLarge || rest.Paused != tooLarge || (decoded.Items == nil) != tooLarge {
			t.Errorf("%d bytes give %q, %+v and %+v", size, text.Cause, decoded, rest)
		}
		text.Pack()
		var unpacked []byte
		text.Unpack(func(data []byte) error { unpacked = data; return nil })
		kept, _ := text.Marshal(nil)
		if tooLarge && (unpacked != nil || len(kept) == size) || !tooLarge && string(unpacked) != string(data) {
			t.Errorf("of %d bytes, a cache keeps %d and gives %d back", size, len(kept), len(unpacked))
		}
	}
}
