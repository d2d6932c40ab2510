// Package library_test checks the routing library against the real CRDs and gateway, and as an importer gets it.
package library_test

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

func TestMain(m *testing.M) { harness.Main(m, cluster.Options{}, nil) }
