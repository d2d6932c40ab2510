package activity

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Without this, Jupyter would count our own request as activity.
const untracked = "?no_track_activity=1"

const maxSessions = 1000

type session struct {
	State        string    `json:"execution_state"`
	LastActivity time.Time `json:"last_activity"`
}

// sessionList is nil unless the answer is a list. It stops one past the limit, since a megabyte of
// empty entries would decode to many times its size.
type sessionList []session

func (l *sessionList) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, err := decoder.Token(); first != json.Delim('[') {
		return err
	}
	for *l = (sessionList{}); decoder.More() && len(*l) <= maxSessions; {
		var next session
		if err := decoder.Decode(&next); err != nil {
			return err
		}
		*l = append(*l, next)
	}
	return nil
}

// Sessions asks a Jupyter server for its "kernels" or "terminals". api is the path of its API, with
// the final slash.
func (s Server) Sessions(ctx context.Context, api, collection string) (Observation, error) {
	var list sessionList
	switch err := s.GetJSON(ctx, api+collection+untracked, &list); {
	case err != nil:
		return Observation{}, err
	case list == nil:
		return Observation{}, errors.New("did not answer with a list")
	case len(list) > maxSessions:
		return Observation{}, fmt.Errorf("answered with more than %d entries", maxSessions)
	}
	// A kernel that crashed stays starting until a client connects, and one that failed to launch is dead.
	resting := []string{"idle", "starting", "dead"}
	if collection == "terminals" {
		resting = append(resting, "")
	}
	seen := Observation{Times: []time.Time{}}
	for _, item := range list {
		if item.LastActivity.IsZero() && (item.State == "" || slices.Contains(resting, item.State)) {
			return Observation{}, errors.New("answered without last_activity")
		}
		seen.Busy, seen.Times = seen.Busy || !slices.Contains(resting, item.State), append(seen.Times, item.LastActivity)
	}
	return seen, nil
}
