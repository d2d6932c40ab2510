package activity

import "time"

// An earlier release kept this on the Lease in place of the counts.
const outagesAnnotation = "notebooks.kubeflow.org/culling-outages"

// outage is a time in which no culler ran.
type outage struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// proofByOutages reads a count of that release: the time from the record's start to the Lease's last renewal, less
// the outages. It did not store the gaps of a pod that was not ready, so the time before readySince proves nothing.
func proofByOutages(text string, readySince, renewed time.Time, outages []outage, rule Rule) Proof {
	r, readable := parseRecord(text)
	if !readable {
		return Proof{}
	}
	since := r.Since
	if readySince.After(since) {
		since = readySince
	}
	for _, down := range outages {
		if length := down.End.Sub(down.Start); down.End.After(since) && rule.isLong(length) {
			since = down.End
		} else if down.End.After(since) {
			since = since.Add(min(length, down.End.Sub(since)))
		}
	}
	return Proof{Idle: renewed.Sub(since), At: renewed}
}
