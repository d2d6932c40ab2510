package node

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const writeSampleRun = `
import sys
from tensorboard.summary import Writer
writer = Writer(sys.argv[1])
for step in range(50):
    writer.add_scalar("loss", 1 / (step + 1), step)
writer.close()
`

// TensorBoard runs a real TensorBoard. The node has no volumes and reaches no bucket, so whatever
// the Pod's --logdir, it shows one run, "sample", with the scalar "loss".
func TensorBoard(ctx context.Context, pod *Pod) (func(), error) {
	host, port, err := net.SplitHostPort(pod.Address(pod.Ports()[0]))
	if err != nil {
		return nil, err
	}
	logs := filepath.Join(pod.Dir, "logs")
	write := exec.CommandContext(ctx, process.Tool("python"), "-I", "-c", writeSampleRun, filepath.Join(logs, "sample"))
	if out, err := write.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("write the sample run: %w\n%s", err, out)
	}
	return runTool(ctx, pod, "tensorboard", nil, "--logdir="+logs, "--host="+host, "--port="+port, "--load_fast=false")
}
