package reason

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// Sentence spells a pending or refused route for a Workspace's state message, since Kubeflow's CRD gives that kind
// no conditions. It comes last in the message.
func Sentence(route publish.Outcome) string {
	return fmt.Sprintf("its route is %s (%s): %s", strings.ToLower(string(route.State)), route.Reason, route.Message)
}

var sentence = regexp.MustCompile(`(?s)(?:^|; )its route is (pending|refused) \((\w*)\): (.*)`)

// FromSentence reads what [Sentence] wrote.
func FromSentence(message string) (route publish.Outcome, found bool) {
	parts := sentence.FindStringSubmatch(message)
	if parts == nil {
		return route, false
	}
	route = publish.Outcome{State: publish.Pending, Reason: parts[2], Message: parts[3]}
	if parts[1] == "refused" {
		route.State = publish.Refused
	}
	return route, true
}
