package pvcviewer

import (
	"math/rand/v2"
	"testing"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
)

func TestEveryNameGivesValidLabelsAndKubeflowsWhereThoseFit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		name := "a"
		for length := 1 + random.IntN(62); len(name) < length; {
			name += []string{"b", "7", "-c", ".d"}[random.IntN(4)]
		}
		got := childLabels(name)
		if faults := metavalidation.ValidateLabels(got, nil); len(faults) > 0 || got[nameLabel] != name || len(name) <= 53 && got[instanceLabel] != "pvcviewer-"+name {
			t.Fatalf("%s gives %v: %v", name, got, faults)
		}
	}
}
