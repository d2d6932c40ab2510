package activity

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// Without this, Jupyter would count our own request as activity.
const untracked = "?no_track_activity=1"

const maxSessions = 1000

// session is a kernel or a terminal.
type session struct {
	State        string    `json:"execution_state"`
	Connections  int       `json:"connections"`
	LastActivity time.Time `json:"last_activity"`
}

// isBusy takes a state that it does not know for work.
func (s session) isBusy() bool {
	switch s.State {
	case "idle", "dead":
		return false
	case "starting": // a kernel that crashed stays so until a client connects
		return s.Connections > 0
	}
	return true
}

// sessionList stops one past the limit, since a megabyte of empty entries would decode to many times its size.
type sessionList []session

func (l *sessionList) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() && len(*l) <= maxSessions {
		var next session
		if err := decoder.Decode(&next); err != nil {
			return err
		}
		*l = append(*l, next)
	}
	return nil
}

// sessions asks for the kernels or the terminals. Only a kernel can be busy.
func (c *connection) sessions(ctx context.Context, api, endpoint string) Answer {
	var list sessionList
	if err := c.get(ctx, api+endpoint+untracked, '[', &list); err != nil {
		return failed(endpoint, err)
	}
	if len(list) > maxSessions {
		return failed(endpoint, fmt.Errorf("answered with more than %d entries", maxSessions))
	}
	seen := Observation{Times: make([]time.Time, 0, len(list)+1)}
	for _, item := range list {
		if item.LastActivity.IsZero() && (item.State == "" || !item.isBusy() || endpoint == terminals) {
			return failed(endpoint, errNoTime)
		}
		if endpoint == kernels && item.isBusy() {
			return Answer{Observation: Observation{Busy: true}}
		}
		seen.Times = append(seen.Times, item.LastActivity)
	}
	return Answer{Observation: seen}
}
