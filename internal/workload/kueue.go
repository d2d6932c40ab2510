package workload

import "github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"

// KueueRemedy is what to do about an update of a StatefulSet that Kueue may have rejected.
type KueueRemedy int

const (
	// NoRemedy is for a StatefulSet that Kueue does not manage, or that is not stopped.
	NoRemedy KueueRemedy = iota
	// RetrySoon is for a start that Kueue rejects because the last stop has not finished.
	RetrySoon
	// Recreate is for a new template. Kueue makes the requests and other fields of a template
	// immutable, so only a new StatefulSet can have other ones.
	Recreate
)

// RemedyForRejection chooses [Recreate] only for a StatefulSet that is certain to have no pod.
func (d DesiredStatefulSet) RemedyForRejection(running Running) KueueRemedy {
	switch live := running.StatefulSet; {
	case live == nil || live.Labels[diagnosis.QueueLabel] == "" || !IsStopped(live):
		return NoRemedy
	case !d.TemplateDiffers(live) || running.Pod != nil || live.Status.Replicas > 0 || live.Status.ObservedGeneration < live.Generation:
		return RetrySoon
	}
	return Recreate
}
