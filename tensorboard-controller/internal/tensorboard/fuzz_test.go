package tensorboard

import (
	"maps"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
)

func FuzzALogsPathStaysInItsClaimAndIsRecognisedInItsPod(f *testing.F) {
	for _, text := range []string{
		"", "pvc://logs", "PVC://Logs//runs/a/", "pvc://logs/../a", "pvc:///a", "pvc://logs/ a ", "s3://bucket/$(HOME)/$$", "gs://", "/cns/a", "/logs/a", "/", "/a/..", "a", "/a\nb", claimMount,
	} {
		f.Add(text)
	}
	for text := range goodLogsPaths {
		f.Add(text)
	}
	for text := range badLogsPaths {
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
		if args := pod.Containers[0].Args; len(args) != 2 || strings.Contains(strings.ReplaceAll(args[0], "$$", ""), "$") {
			t.Errorf("%q does not stay text in %q", text, args)
		}
		// Otherwise a takeover would restart a pod that is right.
		if servesOtherLogs(&pod, source) {
			t.Errorf("the pod for %q seems to serve other logs", text)
		}
	})
}

func FuzzQuantitiesReadBackAsPrinted(f *testing.F) {
	for _, text := range []string{
		"", ",", "cpu", "cpu=", "CPU=0.5,memory=1.5Gi,ephemeral-storage=1e9", "cpu=1,cpu=2", "cpu=-1", "ram=1", "cpu=1e-999", "cpu=1e-999999999",
		"memory=9E", "memory=9Ei", "memory=1000E", "memory=1000e999",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := parseQuantities(text)
		spaced, spacedErr := parseQuantities(strings.NewReplacer(",", " ,\r\n", "=", "\t= ").Replace(text))
		if (err == nil) != (spacedErr == nil) || !maps.EqualFunc(parsed, spaced, resource.Quantity.Equal) {
			t.Errorf("%q gives %s, %v, and with spaces %s, %v", text, parsed, err, spaced, spacedErr)
		}
		for name, quantity := range parsed {
			if quantity.Sign() < 0 || name != "cpu" && name != "memory" && name != "ephemeral-storage" {
				t.Errorf("%q gives %s=%s", text, name, &quantity)
			}
		}
		// A quantity reaches the API server as printed.
		if again, err := parseQuantities(parsed.String()); err != nil || !maps.EqualFunc(parsed, again, resource.Quantity.Equal) {
			t.Errorf("%q is printed as %q, which gives %s, %v", text, parsed, again, err)
		}
	})
}

func TestAnOutsizeQuantityIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range map[string]string{"cpu=1e-999999999": "at most 3 in its exponent", "memory=1000E": "at most 2^63-1"} {
		if _, err := parseQuantities(text); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), text) {
			t.Errorf("%s gives %v, which should say %q", text, err, cause)
		}
	}
}
