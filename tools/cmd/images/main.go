// Command images implements make images and make push. Its arguments are the folders of main packages,
// and each image has its folder's name.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"

	"github.com/kubeflowrouting/kubeflow-routing/tools/images"
)

func main() {
	version := flag.String("version", "dev", "Version, and the images' tag.")
	commit := flag.String("commit", "", "Commit that the source is from.")
	output := flag.String("output", "", "Folder for the files that docker load takes.")
	registry := flag.String("registry", "", "Host and optional path to push to.")
	flag.Parse()
	if flag.NArg() == 0 || (*output == "") == (*registry == "") {
		fmt.Fprintln(os.Stderr, "images: give either -output or -registry, and then the programs' folders")
		os.Exit(2)
	}
	release := images.Release{Version: strings.TrimSpace(*version), Commit: strings.TrimSpace(*commit)}
	if err := run(release, *output, *registry, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "images:", err)
		os.Exit(1)
	}
}

func run(release images.Release, output, registry string, dirs []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	publish, destination := release.Save, output
	if registry != "" {
		publish, destination = release.Push, registry
	}
	errs := make([]error, len(dirs))
	one := func(i int) {
		where, digest, err := publish(ctx, dirs[i], destination)
		if errs[i] = err; err == nil {
			fmt.Println(where, digest)
		}
	}
	// The first compiles the packages that all share. The rest mostly link, which takes one core each.
	if one(0); errs[0] == nil {
		var rest sync.WaitGroup
		for i := 1; i < len(dirs); i++ {
			rest.Go(func() { one(i) })
		}
		rest.Wait()
	}
	return errors.Join(errs...)
}
