package tensorboard

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	maxLogsPathLength = 4096

	claimScheme = "pvc://"
	claimMount  = "/tensorboard_logs/"
	// legacyClaim is mounted at a logspath that is a plain path.
	legacyClaim = "tb-volume"
)

var urlScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)

// logs is a parsed logspath.
type logs struct {
	// dir is what TensorBoard reads.
	dir string
	// claim, if any, is mounted at dir, from its folder subPath.
	claim, subPath string
}

// identity is the same for all spellings of one place. Deployments store its hash, so a different
// result for the same logspath restarts their pods.
func (l logs) identity() []string {
	return []string{strings.TrimRight(l.dir, "/"), l.claim, path.Clean("/" + l.subPath)}
}

func parseLogsPath(text string) (logs, error) {
	if len(text) > maxLogsPathLength {
		return logs{}, fmt.Errorf("spec.logspath has %d bytes, and the limit is %d", len(text), maxLogsPathLength)
	}
	parsed, err := parseTrimmed(strings.TrimSpace(text))
	if err != nil {
		return logs{}, fmt.Errorf("spec.logspath %.200q: %w", text, err)
	}
	return parsed, nil
}

func parseTrimmed(text string) (logs, error) {
	scheme := strings.ToLower(urlScheme.FindString(text))
	switch rest := text[len(scheme):]; {
	case strings.ContainsFunc(text, unicode.IsControl):
		return logs{}, errors.New("it must be one line, without control characters")
	case scheme == claimScheme:
		return parseClaim(rest)
	case scheme != "" && strings.Trim(rest, "/") == "":
		return logs{}, fmt.Errorf("it needs a bucket or a path after %s", scheme)
	case scheme != "" || strings.HasPrefix(text, "/cns/"):
		return logs{dir: scheme + rest}, nil
	case !path.IsAbs(text):
		return logs{}, errors.New("it must be pvc://CLAIM/FOLDER, a URL such as s3://BUCKET/FOLDER, or an absolute path")
	case hasDotDot(text) || path.Clean(text) == "/":
		return logs{}, errors.New(`a path must name a folder below "/", without ".."`)
	}
	return logs{dir: text, claim: legacyClaim}, nil
}

func parseClaim(text string) (logs, error) {
	claim, subPath, _ := strings.Cut(text, "/")
	claim = strings.ToLower(claim)
	if len(validation.IsDNS1123Subdomain(claim)) > 0 {
		return logs{}, errors.New("it needs the name of a PersistentVolumeClaim after " + claimScheme)
	}
	if hasDotDot(subPath) {
		return logs{}, errors.New(`the folder must stay inside the claim, without ".."`)
	}
	return logs{dir: claimMount, claim: claim, subPath: strings.TrimLeft(subPath, "/")}, nil
}

func hasDotDot(folder string) bool { return slices.Contains(strings.Split(folder, "/"), "..") }
