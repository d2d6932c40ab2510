package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

const heading = `| Case | Floor | Start to all routed | Writes each (floor's) | Writes after a restart | Anonymous memory (after a restart) | Peak memory | In a crowd | CPU time |
|---|---|---|---|---|---|---|---|---|`

type row struct {
	scenario
	first, restart, crowded usage
	floor                   time.Duration
	floorWrites             int
}

func (r row) String() string {
	crowded := "not run"
	if r.crowded.took > 0 {
		crowded = fmt.Sprintf("%.2f ×, %.0f MiB", r.crowded.took.Seconds()/r.floor.Seconds(), r.crowded.anonymousMiB)
	}
	each := func(writes int) float64 { return float64(writes) / float64(*size) }
	return fmt.Sprintf("| %s | %.1f s | %.2f × | %.2f (%.0f) | %d | %.0f (%.0f) MiB | %.0f MiB | %s | %.2f × |", r.scenario, r.floor.Seconds(),
		r.ratio(), each(len(r.first.writes)), each(r.floorWrites), len(r.restart.writes),
		r.first.anonymousMiB, r.restart.anonymousMiB, r.first.peakMiB, crowded, r.first.cpu.Seconds()/r.floor.Seconds())
}

func (r row) ratio() float64 { return r.first.took.Seconds() / r.floor.Seconds() }

// measureMedian returns the run with the median ratio.
func measureMedian(ctx context.Context, s scenario) (row, error) {
	rows := make([]row, *runs)
	for i := range rows {
		var err error
		if rows[i], err = measureAlone(ctx, s); err != nil {
			return row{}, err
		}
		progress("%s", rows[i])
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.ratio(), b.ratio()) })
	return rows[len(rows)/2], nil
}

// measureAlone uses a fresh server. The floor goes last, and so gets the warmer one.
func measureAlone(ctx context.Context, s scenario) (r row, err error) {
	r.scenario = s
	err = withServer(ctx, bare, func(server *server) error {
		owners, err := server.createOwners(ctx, s, "team", *size)
		if err != nil {
			return err
		}
		if r.first, err = server.run(ctx, s, len(owners), profile(s.kind+"-"+s.mode, startProfileTime)); err != nil {
			return err
		}
		if r.restart, err = server.run(ctx, s, len(owners), nil); err != nil {
			return err
		}
		floor, err := server.prepareFloor(ctx, s, owners)
		if err != nil {
			return err
		}
		// Each Service slows the next one's create, so the floor must start from none too.
		if err := server.remove(ctx, "team", owners[0]); err != nil {
			return err
		}
		r.floorWrites = floor.writes
		r.floor, err = floor.time(ctx)
		return err
	})
	return r, err
}
