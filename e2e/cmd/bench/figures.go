package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
)

type figure struct{ name, value string }

func (d *day) figures() ([]figure, error) {
	whole, busyServers := period{d.calm.from, d.stalled.to}, float64(d.profiles*serversPerProfile/2)
	minutes := (calmTime + stalledTime).Minutes()
	crashWrites := d.writesFor(d.crashLoop, crashing)
	crashEvents := len(crashWrites) - len(slices.DeleteFunc(slices.Clone(crashWrites), func(w cluster.Request) bool { return w.ObjectRef.Resource == "events" }))
	figures := []figure{
		{"Writes a minute for each busy Notebook", fmt.Sprintf("%.2f", float64(len(d.writesFor(whole, busy)))/busyServers/minutes)},
		{"Writes for all idle, hanging and stopped ones", fmt.Sprint(len(d.writesFor(whole, idle, hanging, stopped)))},
		{"Writes for a crash-looping Notebook, in 3 minutes", fmt.Sprintf("%d, of which %d Events", len(crashWrites), crashEvents)},
	}
	if !slices.ContainsFunc(d.writes, func(w cluster.Request) bool {
		return w.ObjectRef.Namespace == stalledProfile && w.ResponseStatus.Code >= 500
	}) {
		return nil, errors.New("the webhook held up no request")
	}
	for _, p := range []period{d.calm, d.stalled} {
		scaled, scaledErr := d.waitsFor(d.toggles.during(p), "statefulsets", "")
		reported, reportedErr := d.waitsFor(d.readied.during(p), "notebooks", "status")
		revoked, revokedErr := d.revocationWaits(p)
		if err := errors.Join(scaledErr, reportedErr, revokedErr); err != nil {
			return nil, err
		}
		suffix := map[period]string{d.stalled: ", while a webhook hangs"}[p]
		figures = append(figures,
			figure{"One bare write" + suffix, spread(d.bareWrites(p))},
			figure{"Start or Stop, to the StatefulSet written" + suffix, spread(scaled)},
			figure{"A pod ready, to the status written" + suffix, spread(reported)},
			figure{"A contributor removed, to the last policy written" + suffix, spread(revoked)},
		)
	}
	return append(figures,
		figure{"CPU time", fmt.Sprintf("%.1f%% of a core", 100*d.cpu.Minutes()/minutes)},
		figure{"Anonymous memory", fmt.Sprintf("%.0f MiB", d.anonymousMiB)},
	), nil
}

// writesFor leaves out the policies that follow the contributor.
func (d *day) writesFor(p period, roles ...string) (found []cluster.Request) {
	for _, write := range d.writes {
		hasRole := slices.ContainsFunc(roles, func(role string) bool { return strings.Contains(write.ObjectRef.Name, role) })
		if hasRole && p.has(write.StageTimestamp) && !d.followsContributor(write) {
			found = append(found, write)
		}
	}
	return found
}

func (d *day) followsContributor(write cluster.Request) bool {
	return write.ObjectRef.Namespace == d.sharedProfile() && write.ObjectRef.Resource == "authorizationpolicies"
}

// waitsFor returns the time from each cause to the next write of that resource under its name.
func (d *day) waitsFor(causes []cause, resource, subresource string) (waits []time.Duration, err error) {
	for _, c := range causes {
		i := slices.IndexFunc(d.writes, func(w cluster.Request) bool {
			about := w.ObjectRef
			return about.Name == c.Name && about.Resource == resource && about.Subresource == subresource && w.StageTimestamp.After(c.at) && w.ResponseStatus.Code < 300
		})
		if i < 0 {
			return nil, fmt.Errorf("no write of %s followed the change of %s at %s", resource, c.ObjectKey, c.at)
		}
		waits = append(waits, d.writes[i].StageTimestamp.Sub(c.at))
	}
	return waits, nil
}

// revocationWaits is empty in sidecar mode, where Istio reads the grants itself.
func (d *day) revocationWaits(p period) (waits []time.Duration, err error) {
	if !slices.ContainsFunc(d.writes, d.followsContributor) {
		return nil, nil
	}
	for _, c := range d.revocations.during(p) {
		var written []time.Time
		for _, write := range d.writes {
			if d.followsContributor(write) && write.ResponseStatus.Code < 300 && (period{c.at, c.at.Add(contributorPeriod)}).has(write.StageTimestamp) {
				written = append(written, write.StageTimestamp)
			}
		}
		if len(written) < serversPerProfile {
			return nil, fmt.Errorf("only %d policies were written within %s of the revocation at %s", len(written), contributorPeriod, c.at)
		}
		waits = append(waits, slices.MaxFunc(written, time.Time.Compare).Sub(c.at))
	}
	return waits, nil
}

// bareWrites are the users' own patches.
func (d *day) bareWrites(p period) (waits []time.Duration) {
	for i, sent := range d.toggles.all {
		if p.has(sent.at) {
			waits = append(waits, d.answers.all[i].at.Sub(sent.at))
		}
	}
	return waits
}

func spread(waits []time.Duration) string {
	if len(waits) == 0 {
		return "none"
	}
	slices.Sort(waits)
	return fmt.Sprintf("%d ms, p99 %d ms (%d)", waits[len(waits)/2].Milliseconds(), waits[len(waits)*99/100].Milliseconds(), len(waits))
}

// printDays has a column for each day.
func printDays(modes []string, days [][]figure) {
	if len(days) == 0 {
		return
	}
	fmt.Printf("\nA working day with %d running Notebooks\n\n| | %s |\n|---|%s\n", *running, strings.Join(modes, " | "), strings.Repeat("---|", len(days)))
	for i, first := range days[0] {
		fmt.Print("| ", first.name)
		for _, figures := range days {
			fmt.Print(" | ", figures[i].value)
		}
		fmt.Println(" |")
	}
}
