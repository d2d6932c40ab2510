package reconciler

import (
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
)

// Summary returns [Report.Problems] as one problem with the first one's reason, for a condition.
func (r *Report) Summary() (summary Problem, found bool) {
	var messages []string
	for _, problem := range r.Problems() {
		if !found {
			summary.Reason, found = problem.Reason, true
		}
		messages = append(messages, problem.Message)
	}
	summary.Message = events.Truncate(strings.Join(messages, "; "))
	return summary, found
}
