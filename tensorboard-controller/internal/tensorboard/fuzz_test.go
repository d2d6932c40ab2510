package tensorboard

import (
	"path"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
)

func FuzzALogsPathStaysInItsClaimAndIsRecognisedInItsPod(f *testing.F) {
	for _, text := range []string{
		"", "pvc://logs", "PVC://Logs//runs/a/", "pvc://logs/../a", "pvc:///a", "pvc://logs/ a ", "s3://bucket/$(HOME)/$$", "gs://", "/cns/a", "/logs/a", "/", "/a/..", "a", "/a\nb", claimMount,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		source, err := parseLogsPath(text)
		if len(text) < maxLogsPathLength-3 {
			if padded, paddedErr := parseLogsPath(" " + text + "\r\n"); padded != source || (err == nil) != (paddedErr == nil) {
				t.Errorf("%q gives %+v, and %+v with spaces", text, source, padded)
			}
		}
		if err != nil {
			if !strings.HasPrefix(err.Error(), "spec.logspath ") || len(err.Error()) > 2500 {
				t.Errorf("the error is %v", err)
			}
			return
		}
		if source.claim != "" && (len(validation.IsDNS1123Subdomain(source.claim)) > 0 || !path.IsAbs(source.dir) || path.Clean(source.dir) == "/") ||
			source.subPath != "" && !filepath.IsLocal(source.subPath) {
			t.Errorf("%q gives the mount %+v", text, source)
		}
		pod := podSpec(source, *DefaultOptions())
		if argument := pod.Containers[0].Args[0]; strings.Contains(strings.ReplaceAll(argument, "$$", ""), "$") {
			t.Errorf("the kubelet would expand %q", argument)
		}
		// Otherwise a takeover would restart a pod that is right.
		if servesOther(&pod, source) {
			t.Errorf("the pod for %q seems to serve other logs", text)
		}
	})
}
