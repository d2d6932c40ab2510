package plugin_test

import (
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/process"
)

func TestAnErrorNamesItsCauseAndExitsWithTwo(t *testing.T) {
	site := "takeover " + t.TempDir() + " --image-registry registry.example --image-tag v1 "
	for args, want := range map[string]string{
		"trace":     "accepts between 1 and 2 arg",
		"trace lab": "neither KIND/NAME",
		"trace kubeflow.example/notebook/team/lab":           "starts with https://",
		"trace ftp://kubeflow.example/":                      "starts with https://",
		"trace /%zz?token=hush":                              "invalid URL escape",
		"trace notebok/lab":                                  `no resource type "notebok"`,
		"trace notebook/lab --method G/T":                    "--method",
		"trace notebook/lab --context absent":                `context "absent" does not exist`,
		"overview -o yaml":                                   "--output",
		"overview --server https://" + process.FreeAddress(): "connection refused",
		"trace notebook/lab --user alice@example.com":        "--for-user a Kubeflow user",
		"tarce":                                            `unknown command "tarce"`,
		site + "--image-tag=":                              "--image-tag",
		site + "--image-registry https://r/":               "--image-registry",
		site + "--source " + t.TempDir():                   "--source",
		site + "--mode ambiant --source " + process.Root(): "it takes one of ambient, ",
	} {
		if run := harness.Plugin(t, strings.Fields(args)...); run.Code != 2 || run.Out != "" || !strings.Contains(run.Errors, want) || strings.Contains(run.Errors, "hush") {
			t.Errorf("%s: want an error with %q, got %+v", args, want, run)
		}
	}
}
