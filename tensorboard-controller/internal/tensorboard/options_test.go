package tensorboard

import (
	"flag"
	"strings"
	"testing"
)

func TestSettings(t *testing.T) {
	for _, test := range []struct{ variable, value, fault string }{
		{"TENSORBOARD_REQUESTS", " Memory = 1Gi ,cpu=0.5,", ""},
		{"TENSORBOARD_REQUESTS", "memory=3Gi", "at most the 2Gi of TENSORBOARD_LIMITS"},
		{"TENSORBOARD_REQUESTS", "cpu", `not "cpu"`},
		{"TENSORBOARD_REQUESTS", "cpu=-1", `not "cpu=-1"`},
		{"TENSORBOARD_REQUESTS", "cpu=1,cpu=2", "once each"},
		{"TENSORBOARD_LIMITS", "ram=1Gi", `not "ram=1Gi"`},
		{"TENSORBOARD_SERVICE_ACCOUNT", "team/editor", "without its namespace"},
		{"TENSORBOARD_ENV_SECRET", "my secret", "the name of an object"},
		{"RWO_PVC_SCHEDULING", "sometimes", "true or false"},
	} {
		t.Run(test.variable+"="+test.value, func(t *testing.T) {
			t.Setenv("TENSORBOARD_LIMITS", "memory=2Gi")
			t.Setenv(test.variable, test.value)
			options := DefaultOptions()
			err := options.BindFlags(flag.NewFlagSet("", flag.ContinueOnError))
			if err == nil {
				err = options.validate()
			}
			switch {
			case test.fault == "" && (err != nil || options.requests.String() != "cpu=500m,memory=1Gi"):
				t.Errorf("the requests are %s (%v)", options.requests, err)
			case test.fault != "" && (err == nil || !strings.HasPrefix(err.Error(), test.variable) || !strings.Contains(err.Error(), test.fault)):
				t.Errorf("the error is %v, and should say %q", err, test.fault)
			}
		})
	}
}
