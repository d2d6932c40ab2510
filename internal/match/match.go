// Package match says which rule of a stored route takes a request, and with what host and path the
// request goes on. It reads anyone's routes, and has no client.
package match

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Request is what arrives at a gateway.
type Request struct {
	Method, Host, Path string
	Query              url.Values
	Header             http.Header
}

// With returns the request with more headers, given as names and values in turn.
func (r Request) With(headers ...string) Request {
	all := http.Header{}
	maps.Copy(all, r.Header)
	for pair := range slices.Chunk(headers, 2) {
		all.Set(pair[0], pair[1])
	}
	r.Header = all
	return r
}

// Rule is the rule that takes a request.
type Rule struct {
	// Index is its place among the route's rules.
	Index int
	// Rank orders matches by how narrow they are. It decides between HTTPRoutes.
	Rank []int
	// CatchAll says that it takes every request.
	CatchAll bool
	// Host and Path are those after its rewrite.
	Host, Path string
	// Assumed names a condition that could not be decided, and was taken to hold.
	Assumed string
}

// The first element of a rank. The Gateway API does not specify a regular expression's, and Istio ranks it lowest.
const (
	byExpression = iota
	byPrefix
	byExactPath
)

// Host returns the narrowest of the patterns that covers the host. A longer one is narrower.
func Host(patterns []string, host string) (narrowest string, found bool) {
	for _, pattern := range patterns {
		suffix, wildcard := strings.CutPrefix(pattern, "*")
		if pattern == host {
			return pattern, true
		}
		if wildcard && strings.HasSuffix(host, suffix) && len(pattern) > len(narrowest) {
			narrowest, found = pattern, true
		}
	}
	return narrowest, found
}

var compiled sync.Map

// compile remembers its results. A bad expression matches nothing.
func compile(expression string) *regexp.Regexp {
	known, _ := compiled.Load(expression)
	pattern, found := known.(*regexp.Regexp)
	if !found {
		var err error
		if pattern, err = regexp.Compile(expression); err != nil {
			pattern = regexp.MustCompile(`[^\s\S]`)
		}
		compiled.Store(expression, pattern)
	}
	return pattern
}

// Whole reports whether the expression matches all of the text, as Envoy requires.
func Whole(expression, text string) bool {
	return compile(`\A(?:` + expression + `)\z`).MatchString(text)
}
