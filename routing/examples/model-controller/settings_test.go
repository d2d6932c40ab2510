package main

import (
	"flag"
	"strings"
	"testing"
)

func TestTheHostTemplateMustGiveEachServiceAHostOfItsOwn(t *testing.T) {
	for _, template := range []string{"", "models.example.com", "{name}.example.com", "*.{name}.{namespace}.com", "{name}.{namespace}.{typo}", "{name}.{namespace}:80"} {
		t.Setenv("ROUTE_HOST_TEMPLATE", template)
		if _, err := readSettings(flag.NewFlagSet("", flag.ContinueOnError), nil); err == nil || !strings.Contains(err.Error(), "ROUTE_HOST_TEMPLATE") {
			t.Errorf("%q gives %v", template, err)
		}
	}
}
