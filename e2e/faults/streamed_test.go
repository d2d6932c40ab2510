package faults_test

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// If the API server refused to stream, client-go would silently fall back to ordinary lists.
func TestTheCachesAreFilledFromStreamedLists(t *testing.T) {
	f := begin(t)
	f.awaitStarted(t)
	f.kill() // a watch is logged when it ends
	for i, controller := range f.running {
		eventually(t, func() error {
			streamed := sets.New[string]()
			for _, request := range controller.Requests(t) {
				if strings.Contains(request.RequestURI, "sendInitialEvents=true") && request.ResponseStatus.Code == http.StatusOK {
					streamed.Insert(request.ObjectRef.Resource)
				}
				if request.Verb == "list" && strings.HasPrefix(request.RequestURI, "/api/v1/pods?") {
					t.Fatalf("%s fell back to %s", controller.User, request.RequestURI)
				}
			}
			return harness.Expect(streamed.HasAll("pods", "services", "virtualservices", "httproutes", "authorizationpolicies"),
				"%s streamed only %v", ownerKinds[i].controller, sets.List(streamed))
		})
	}
}
