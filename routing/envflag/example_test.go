package envflag_test

import (
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
)

// The environment overrides the default, and the flag overrides the environment.
func ExampleVar() {
	if err := os.Setenv("EXAMPLE_WORKERS", " 4 "); err != nil {
		log.Fatal(err)
	}
	flags, workers := flag.NewFlagSet("controller", flag.ContinueOnError), 1
	if err := envflag.Var(flags, &workers, envflag.Positive[int], "workers", "Number of workers.", "EXAMPLE_WORKERS"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(workers)

	if err := flags.Parse([]string{"--workers=8"}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(workers)
	// Output:
	// 4
	// 8
}
