package culling

import (
	"errors"
	"flag"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/activity/grant"
	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
)

// limit is a length of time, which may be [never].
type limit time.Duration

const never limit = math.MaxInt64

func (l limit) String() string {
	if l == never {
		return "never"
	}
	return time.Duration(l).String()
}

// Options are the operator's choices.
type Options struct {
	enabled, cullUnknown, codeServer, dev bool
	kernelsAndTerminalsOnly               bool
	idleTime, neverReadyTime, runningTime limit
	// maxIdleTime is never below idleTime in effect, so its zero value lets a Notebook only shorten it.
	maxIdleTime limit
	period      time.Duration
	devProxy    string
	account     grant.Account
	wall        func() time.Time
}

// DefaultOptions returns Kubeflow's defaults, with our own additions off.
func DefaultOptions() Options {
	return Options{
		account:  grant.Account{Namespace: "kubeflow", Name: "notebook-controller-service-account"},
		idleTime: limit(24 * time.Hour), neverReadyTime: never, runningTime: never, period: time.Minute, devProxy: "localhost:8001", wall: time.Now,
	}
}

// BindFlags reads the environment and defines the flags.
func (o *Options) BindFlags(flags *flag.FlagSet) error {
	return errors.Join(
		envflag.Var(flags, &o.enabled, envflag.Bool, "enable-culling", "Stop idle Notebooks.", "ENABLE_CULLING"),
		envflag.Var(flags, &o.idleTime, parseLimit, "cull-idle-time", "How long a Notebook may be idle: minutes, or as in 90m or 2h.", "CULL_IDLE_TIME"),
		envflag.Var(flags, &o.period, parseDuration, "idleness-check-period", "How often each server is asked.", "IDLENESS_CHECK_PERIOD"),
		envflag.Var(flags, &o.maxIdleTime, parseLimit, "cull-max-idle-time",
			"The longest idle time that a Notebook may ask for; never allows exemptions, and unset allows only a shorter one.", "CULL_MAX_IDLE_TIME"),
		envflag.Var(flags, &o.cullUnknown, envflag.Bool, "cull-unknown", "Count a server whose probe fails as idle, as Kubeflow does.", "CULL_UNKNOWN"),
		envflag.Var(flags, &o.codeServer, envflag.Bool, "cull-code-server", "Judge code-server by its own heartbeat.", "CULL_CODE_SERVER"),
		envflag.Var(flags, &o.neverReadyTime, parseLimit, "cull-never-ready-time",
			"Stop a Notebook whose pod holds no work, and has failed to start for this long.", "CULL_NEVER_READY_TIME"),
		envflag.Var(flags, &o.runningTime, parseLimit, "cull-max-running-time", "Stop a Notebook whose pod has run this long, even if it is in use.", "CULL_MAX_RUNNING_TIME"),
		activity.BindKernelsAndTerminalsOnly(flags, &o.kernelsAndTerminalsOnly),
		o.account.BindFlags(flags),
		envflag.Var(flags, &o.dev, envflag.Bool, "dev", "Ask servers through kubectl proxy.", "DEV"),
		envflag.Var(flags, &o.devProxy, parseAddress, "dev-proxy-address", "Where kubectl proxy listens.", "DEV_PROXY_ADDRESS"),
	)
}

func parseLimit(text string) (limit, error) {
	if strings.EqualFold(strings.TrimSpace(text), "never") {
		return never, nil
	}
	duration, err := parseDuration(text)
	if err != nil {
		return 0, errors.New("it takes a positive number of minutes, a duration such as 90m or 2h, or never")
	}
	return limit(duration), nil
}

func parseDuration(text string) (time.Duration, error) {
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	if _, err := strconv.Atoi(text); err == nil {
		text += "m"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, errors.New("it takes a positive number of minutes, or a duration such as 90m or 2h")
	}
	return duration, nil
}

func parseAddress(text string) (string, error) {
	if _, _, err := net.SplitHostPort(text); err != nil || strings.Contains(text, "/") {
		return "", errors.New("it takes host:port")
	}
	return text, nil
}
