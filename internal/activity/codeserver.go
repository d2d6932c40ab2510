package activity

import (
	"context"
	"time"
)

// This is the only URL that code-server does not count as activity.
const heartbeatPath = "/healthz"

// heartbeat assumes code-server after a transient error, so that the probe requests no other URL.
func (c *connection) heartbeat(ctx context.Context) (_ Answer, isCodeServer bool) {
	var health struct {
		Status        string `json:"status"`
		LastHeartbeat *int64 `json:"lastHeartbeat"`
	}
	err := c.get(ctx, heartbeatPath, '{', &health)
	if isTransient(err) {
		return failed("heartbeat", err), true
	}
	if err != nil || health.LastHeartbeat == nil {
		return Answer{}, false
	}
	// code-server updates its heartbeat only once a minute, and reports "alive" in between.
	return Answer{Observation: Observation{Busy: health.Status == "alive", Times: []time.Time{time.UnixMilli(*health.LastHeartbeat)}}}, true
}
