package demo_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// checkViewers fetches the sample Tensorboard and PVCViewer at the URLs that the demo prints.
func (d demo) checkViewers(t *testing.T) {
	board := d.printed(t, `^Tensorboard default/training is at (http://127\.0\.0\.1:\d+/tensorboard/default/training/)`)[0]
	if page := get(t, board); !strings.Contains(page.Body, "<title>TensorBoard</title>") {
		t.Errorf("the page is not TensorBoard's: %d %.300s", page.Status, page.Body)
	}
	// TensorBoard listens before it has read the logs.
	harness.Eventually(t, func() error {
		answer := get(t, board+"data/plugin/scalars/scalars?run=sample&tag=loss")
		var points [][3]float64 // time, step, value
		return harness.Expect(json.Unmarshal([]byte(answer.Body), &points) == nil && len(points) == 50 && points[3][2] == 0.25,
			"the scalar is %d %.300s", answer.Status, answer.Body)
	})

	files := d.printed(t, `^PVCViewer default/data is at (http://127\.0\.0\.1:\d+/pvcviewers/default/data/)`)[0]
	if listing := get(t, files); !strings.Contains(listing.Body, `href="README.txt"`) {
		t.Errorf("the listing is %d %.300s", listing.Status, listing.Body)
	}
	if file := get(t, files+"data/samples.csv"); !strings.HasPrefix(file.Body, "x,y\n") {
		t.Errorf("the file is %d %.300s", file.Status, file.Body)
	}
}
