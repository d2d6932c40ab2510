package tensorboard

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The script runs in a real shell. In place of sleeping it says so, and then waits for the test.
func TestTheServerWaitsForEachPartOfItsFolder(t *testing.T) {
	claim := t.TempDir()
	names := []string{"my runs", "-x", `$(exit 3) $$ "*`}
	wait := podSpec(mustParse(t, "pvc://data//"+strings.Join(names, "/./")+"/"), Options{}).InitContainers[0]
	args := slices.Concat(wait.Command[1:], wait.Args)
	for i, arg := range args {
		args[i] = strings.NewReplacer("$$", "$", waitMount, claim).Replace(arg) // as the kubelet does
	}
	args[1] = "exec 3<&0; sleep() { echo waiting; read -r _ <&3; }; " + args[1]
	shell := exec.CommandContext(t.Context(), wait.Command[0], args...)
	wake, wakeErr := shell.StdinPipe()
	output, outputErr := shell.StdoutPipe()
	if err := errors.Join(wakeErr, outputErr, shell.Start()); err != nil {
		t.Fatal(err)
	}
	lines, folder := bufio.NewScanner(output), claim
	for _, name := range names {
		folder = filepath.Join(folder, name)
		if !lines.Scan() {
			t.Fatalf("it does not wait for %s", folder)
		}
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
		if _, err := wake.Write([]byte("\n")); err != nil {
			t.Fatal(err)
		}
	}
	if lines.Scan() {
		t.Fatal("it waits for a folder that exists")
	}
	if err := shell.Wait(); err != nil {
		t.Error(err)
	}
}

func TestAWholeClaimOrABucketIsNotWaitedFor(t *testing.T) {
	for _, logsPath := range []string{"pvc://data", "pvc://data/./", "/logs", "s3://bucket/runs"} {
		if waits := podSpec(mustParse(t, logsPath), Options{}).InitContainers; waits != nil {
			t.Errorf("%s has %+v", logsPath, waits)
		}
	}
}
