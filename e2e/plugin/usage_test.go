package plugin_test

import (
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

func TestAnErrorNamesItsCauseAndExitsWithTwo(t *testing.T) {
	site := "takeover " + t.TempDir() + " --image-registry registry.example --image-tag v1 "
	for args, want := range map[string]string{
		"trace":                              "accepts between 1 and 2 arg",
		"trace lab":                          "neither KIND/NAME",
		"trace notebook/team/lab?token=hush": "neither KIND/NAME",
		"trace ftp://kubeflow.example/?token=hush":           "its scheme is https",
		"https://kubeflow.example/?token=hush":               "unknown command",
		"overview https://kubeflow.example/?token=hush":      "unknown command",
		"overview --host https://kubeflow.example":           "--host",
		"overview -n absent":                                 `namespaces "absent" not found`,
		"trace notebook/lab -n absent":                       `namespaces "absent" not found`,
		"trace /%zz?token=hush":                              "invalid URL escape",
		"trace notebok/lab":                                  `no resource type "notebok"`,
		"trace notebook/lab --method G/T":                    "--method",
		"trace notebook/lab --context absent":                `context "absent" does not exist`,
		"overview -o wide":                                   "--output",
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

func TestKubectlsHabits(test *testing.T) {
	t := newTeam(test)
	t.create(appPod, appService, route("app", appPath, toApp, onGateway))
	t.isHealthy("httproute/app")
	address := strings.TrimPrefix(t.fill("SITE"+appPath+"?token=hush"), "http://")
	for args, want := range map[string]string{
		"trace " + address + " -o yaml":          "\nverdict: ok\n",
		"trace wss://" + address + " -o json":    `"verdict": "ok"`,
		"trace " + address + " -v 6":             "/httproutes",
		"__complete trace note":                  "notebook/\n",
		"__complete trace -n TEAM httproute/a":   "httproute/app\n",
		"__complete trace -n TEAM service a":     "app\n",
		"__complete overview --namespace kubefl": "kubeflow\n",
	} {
		run := harness.Plugin(t, strings.Fields(t.fill(args))...)
		if text := run.Out + run.Errors; run.Code != 0 || !strings.Contains(text, want) || strings.Contains(text, "hush") {
			t.Errorf("%s: want %q, got %+v", args, want, run)
		}
	}
}
