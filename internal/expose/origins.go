package expose

import (
	"regexp"
	"slices"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// refusalPath has no route. A redirect stands in for a 403, which an HTTPRoute cannot give.
const refusalPath = "/cross-origin-request-refused"

// refusals keep other origins' pages from the paths of the given rules. They outrank those by matching headers.
// Being rules of the route, they need no policy, and leave the pod's other ports and the cullers' probes alone.
func refusals(rules []routing.Rule, host string) (refusing []routing.Rule) {
	foreign := []map[string]string{
		// Browsers name the origin of a WebSocket, of a POST, and of a request whose answer a script could read.
		{"origin": otherOrigin(host)},
		// They do not for an image, a script or a frame. Following a link asks for a document.
		{"sec-fetch-site": "same-site|cross-site", "sec-fetch-dest": unlike("document", ".+")},
	}
	for _, rule := range rules {
		for _, headers := range foreign {
			refusal := samePaths(rule)
			refusal.MatchHeaderRegexes, refusal.RedirectPath = headers, refusalPath
			refusing = append(refusing, refusal)
		}
	}
	return refusing
}

func samePaths(rule routing.Rule) routing.Rule {
	return routing.Rule{Prefix: rule.Prefix, Exact: rule.Exact, ForwardBarePath: rule.ForwardBarePath}
}

// otherOrigin matches all but http://host and https://host. Those may have any port, since a load balancer can change it.
func otherOrigin(host string) string {
	return unlike("http", "s?|[^s:].*|s[^:].*|s?:"+unlike("//"+host, "[^:].*"))
}

// unlike matches any value that does not start with text, and one in which rest follows it. RE2 has no negation.
func unlike(text, rest string) string {
	expression := "(?:" + rest + ")"
	for _, char := range slices.Backward([]byte(text)) {
		quoted := regexp.QuoteMeta(string(char))
		expression = "(?:[^" + quoted + "].*|" + quoted + expression + ")?"
	}
	return expression
}
