package tensorboard

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

var goodLogsPaths = map[string]logs{
	"pvc://data":             {dir: claimMount, claim: "data"},
	"pvc://data/":            {dir: claimMount, claim: "data"},
	"pvc://data/Runs/a b/":   {dir: claimMount, claim: "data", subPath: "Runs/a b/"},
	"pvc://data//logs":       {dir: claimMount, claim: "data", subPath: "logs"},
	" PVC://Data/a..b\r\n":   {dir: claimMount, claim: "data", subPath: "a..b"},
	"gs://bucket/runs":       {dir: "gs://bucket/runs"},
	"S3://Bucket/$(HOME)/$$": {dir: "s3://Bucket/$(HOME)/$$"},
	"az://account/runs":      {dir: "az://account/runs"},
	"hdfs:///runs":           {dir: "hdfs:///runs"},
	"/cns/cell/runs":         {dir: "/cns/cell/runs"},
	"/logs":                  {dir: "/logs", claim: "tb-volume"},
	"/tensorboard_logs/":     {dir: claimMount, claim: "tb-volume"},
}

// badLogsPaths gives a part of each error.
var badLogsPaths = map[string]string{
	"":                              "an absolute path",
	"logs":                          "an absolute path",
	"pvc:/data":                     "an absolute path",
	"pvc://":                        "name of a PersistentVolumeClaim",
	"pvc:///logs":                   "name of a PersistentVolumeClaim",
	"pvc://my_data/a":               "name of a PersistentVolumeClaim",
	"pvc://data/a/../../b":          `without ".."`,
	"/logs/..":                      `without ".."`,
	"/":                             "a folder below",
	"gs://":                         "needs a bucket",
	"s3://a\n--other":               "one line",
	"/" + strings.Repeat("a", 4096): "the limit is 4096",
}

func TestEveryLogsPathForm(t *testing.T) {
	for text, want := range goodLogsPaths {
		if got, err := parseLogsPath(text); err != nil || got != want {
			t.Errorf("%q gives %+v (%v), not %+v", text, got, err, want)
		}
	}
	for text, cause := range badLogsPaths {
		if _, err := parseLogsPath(text); err == nil || !strings.HasPrefix(err.Error(), "spec.logspath") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.40q gives %v, which should say %q", text, err, cause)
		}
	}
}

func mustParse(t *testing.T, text string) logs {
	t.Helper()
	parsed, err := parseLogsPath(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// A change here restarts every Tensorboard at the next upgrade.
func TestTheIdentityOfLogsIsFixed(t *testing.T) {
	for text, want := range map[string][]string{
		"pvc://data/a//b/": {"/tensorboard_logs", "data", "/a/b"},
		"s3://bucket/a/":   {"s3://bucket/a", "", "/"},
		"/logs":            {"/logs", "tb-volume", "/"},
	} {
		if got := mustParse(t, text).identity(); !slices.Equal(got, want) {
			t.Errorf("%q has the identity %q, not %q", text, got, want)
		}
	}
}

func TestOnlyAPodThatSurelyServesOtherLogsIsOutdated(t *testing.T) {
	for served := range goodLogsPaths {
		live := podSpec(mustParse(t, served), Options{})
		for wanted := range goodLogsPaths {
			differ := !slices.Equal(mustParse(t, served).identity(), mustParse(t, wanted).identity())
			if got := servesOtherLogs(&live, mustParse(t, wanted)); got != differ {
				t.Errorf("serving %q is outdated for %q: %t", served, wanted, got)
			}
		}
	}
	for _, args := range [][]string{{"--logdir=s3://a/$$"}, {"--logdir_spec=one:s3://b"}, nil} {
		if live := (corev1.PodSpec{Containers: []corev1.Container{{Name: containerName, Args: args}}}); servesOtherLogs(&live, mustParse(t, "s3://a/$$")) {
			t.Errorf("a pod with the arguments %q would be restarted", args)
		}
	}
}
