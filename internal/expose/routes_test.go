package expose

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const teamHost = "team.nb.example.com"

func bothBackEnds() routing.Settings {
	settings := routing.DefaultSettings()
	settings.UseGatewayAPI, settings.RemoveAuthorization, settings.SharedHosts = true, true, []string{"Kubeflow.example.com"}
	return settings
}

func TestEveryOriginButTheHostsOwnIsAnother(t *testing.T) {
	other := regexp.MustCompile("^(?:" + otherOrigin(teamHost) + ")$")
	own := regexp.MustCompile(`^https?://team\.nb\.example\.com(:.*)?$`)
	origins := []string{"null", "https://bob.nb.example.com", "https://x." + teamHost, "ws://" + teamHost}
	// Each start of an own origin, and each change of one character.
	for _, origin := range []string{"http://" + teamHost, "https://" + teamHost + ":8443"} {
		for i := range len(origin) + 1 {
			origins = append(origins, origin[:i])
			for _, char := range []string{"", "x", "s", ":", ".", "-", "/"} {
				origins = append(origins, origin[:i]+char+origin[i:], origin[:i]+char+origin[min(i+1, len(origin)):])
			}
		}
	}
	for _, origin := range origins {
		if other.MatchString(origin) == own.MatchString(origin) {
			t.Errorf("%q is another origin: %t", origin, other.MatchString(origin))
		}
	}
}

// answers returns where each back end redirects the request, or "" where it forwards it.
func answers(t *testing.T, route routing.Route, path string, header http.Header) [2]string {
	t.Helper()
	service, serviceErr := routing.BuildVirtualService("team", route, bothBackEnds())
	httpRoute, routeErr := routing.BuildHTTPRoute("team", route, bothBackEnds())
	if serviceErr != nil || routeErr != nil {
		t.Fatal(serviceErr, routeErr)
	}
	in := match.Request{Method: http.MethodGet, Path: path, Header: header}
	first, inService := match.VirtualService(&service.Spec, in)
	second, inRoute := match.HTTPRoute(&httpRoute.Spec, in)
	if !inService || !inRoute {
		t.Fatalf("no rule takes %s", path)
	}
	redirect := service.Spec.Http[first.Index].GetRedirect()
	found := [2]string{redirect.GetAuthority() + redirect.GetUri()}
	if to := httpRoute.Spec.Rules[second.Index].Filters[0].RequestRedirect; to != nil {
		found[1] = string(ptr.Deref(to.Hostname, "")) + *to.Path.ReplaceFullPath
	}
	return found
}

func TestEveryPathOfTheLargestNotebookRefusesOtherOriginsAndLeadsToThePage(t *testing.T) {
	plain := routing.Route{Name: "lab", Rules: []routing.Rule{{Prefix: "/lab/", Service: "lab", Port: 80, Rewrite: "/"}}}
	for port := range int32(4) {
		plain.Rules = append(plain.Rules, routing.Rule{Prefix: fmt.Sprintf("/lab/ports/%d/", port+1), Service: "lab", Port: port + 1, Rewrite: "/"})
	}
	running := address{host: teamHost}.serving(plain, bothBackEnds())
	stopped := address{host: teamHost, stoppedPage: "/page", stoppedPrefixes: len(plain.Rules)}.serving(plain, bothBackEnds())
	fetch := func(site, mode, dest string) http.Header {
		return http.Header{"Sec-Fetch-Site": {site}, "Sec-Fetch-Mode": {mode}, "Sec-Fetch-Dest": {dest}}
	}
	post := fetch("same-site", "navigate", "document")
	post.Set("Origin", "https://bob.nb.example.com")
	for _, rule := range plain.Rules {
		for _, rest := range []string{"", "api/kernels", "metrics"} {
			for _, test := range []struct {
				route  routing.Route
				header http.Header
				want   string
			}{
				{running, nil, ""},
				{running, http.Header{"Origin": {"https://" + teamHost}}, ""},
				{running, fetch("same-origin", "no-cors", "script"), ""},
				{running, fetch("cross-site", "navigate", "document"), ""},
				{running, http.Header{"Origin": {"null"}}, refusalPath},
				{running, post, refusalPath},
				{running, fetch("same-site", "no-cors", "script"), refusalPath},
				{running, fetch("cross-site", "navigate", "iframe"), refusalPath},
				{stopped, fetch("same-origin", "cors", "empty"), ""},
				{stopped, post, refusalPath},
			} {
				if got := answers(t, test.route, rule.Prefix+rest, test.header); got != [2]string{test.want, test.want} {
					t.Errorf("%s%s with %v gives %q, not %q", rule.Prefix, rest, test.header, got, test.want)
				}
			}
		}
		const page = "kubeflow.example.com/page"
		if got := answers(t, stopped, rule.Prefix+"tree", fetch("none", "navigate", "document")); got != [2]string{page, page} {
			t.Errorf("%s of a stopped server gives %q", rule.Prefix, got)
		}
	}
}

func TestAFullHTTPRouteGivesUpOnlyTheStoppedPage(t *testing.T) {
	plain := routing.Route{Name: "space"}
	for i := range int32(8) {
		plain.Rules = append(plain.Rules, routing.Rule{Prefix: fmt.Sprintf("/space/%d/", i), Service: "space", Port: 8000 + i, Rewrite: "/"})
	}
	// The manual gives this limit.
	for prefixes, fits := range map[int]bool{7: true, 8: false} {
		route := address{host: teamHost}.serving(routing.Route{Name: plain.Name, Rules: plain.Rules[:prefixes]}, bothBackEnds())
		if err := route.Check(bothBackEnds()); (err == nil) != fits {
			t.Errorf("%d prefixes on a profile's host: %v", prefixes, err)
		}
	}
	lacking := bothBackEnds()
	lacking.GatewayFeatures = map[string]bool{"HTTPRoutePathRedirect": false}
	for prefixes, settings := range map[int]routing.Settings{8: bothBackEnds(), 1: lacking} {
		route := routing.Route{Name: plain.Name, Rules: plain.Rules[:prefixes]}
		route = address{stoppedPage: "/page", stoppedPrefixes: prefixes}.serving(route, settings)
		if err := route.Check(settings); err != nil || route.Annotations[stoppedAnnotation] != "" {
			t.Errorf("with %d prefixes: %v, %v", prefixes, err, route.Annotations)
		}
	}
}

func TestOnlyAServerThatIsDownOrForcedChangesItsHost(t *testing.T) {
	on, forced := Options{profileHost: "{namespace}.nb.example.com", stoppedPage: "/{namespace}/{name}"}, Options{forceHostChange: true}
	at := func(hosts ...string) record { return record{hosts: hosts} }
	starting, page := record{hosts: []string{""}, stopped: true}, address{teamHost, "/team/lab", 1}
	for name, test := range map[string]struct {
		options Options
		stored  record
		phase   Phase
		want    address
	}{
		"new":                   {on, at(), Unready, address{host: teamHost}},
		"running":               {on, at(""), Ready, address{}},
		"unready again":         {on, at(""), Unready, address{}},
		"stopped":               {on, at(""), Stopped, page},
		"starting":              {on, starting, Unready, page},
		"first ready":           {on, record{hosts: []string{teamHost}, stopped: true}, Ready, address{host: teamHost}},
		"half moved":            {on, at("", teamHost), Ready, address{host: teamHost}},
		"another domain":        {on, at("team.old.example.com"), Ready, address{host: "team.old.example.com"}},
		"from another's backup": {on, at("bob.nb.example.com"), Ready, address{host: teamHost}},
		"turned off":            {Options{}, at(teamHost), Ready, address{host: teamHost}},
		"turned off, stopped":   {Options{}, at(teamHost), Stopped, address{}},
		"turned off by force":   {forced, at(teamHost), Ready, address{}},
	} {
		owner := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "lab"}}
		if got := test.options.addressOf(owner, test.stored, test.phase, 1); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestBadHostsAndPagesAreRefusedByName(t *testing.T) {
	longest := "{namespace}." + strings.Repeat("abcdefgh.", 20) + "abcdefghi"
	for arg, want := range map[string]string{
		"--profile-host= {Namespace}.NB.example.com.": "<nil>",
		"--profile-host=" + longest:                   "<nil>",
		"--profile-host=" + longest + "j":             "at most 189",
		"--profile-host=nb-{namespace}.example.org":   "profile-host",
		"--profile-host={namespace}.example.org:443":  "profile-host",
		"--profile-host={namespace}.{name}.org":       "profile-host",
		"--profile-host={namespace}.example.com":      "without the shared host kubeflow.example.com",
		"--stopped-page=/a/{namespace}/{name}":        "<nil>",
		"--stopped-page=/a/{kind}":                    "stopped-page",
		"--stopped-page=https://example.com/a":        "stopped-page",
	} {
		var options Options
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		flags.SetOutput(io.Discard)
		if options.BindFlags(flags) != nil || options.BindStoppedPage(flags) != nil {
			t.Fatal("the flags cannot be defined")
		}
		err := flags.Parse([]string{arg})
		if err == nil {
			err = options.validate(bothBackEnds())
		}
		if err == nil {
			plain := routing.Route{Name: "lab", Rules: []routing.Rule{{Prefix: "/lab", Service: "lab", Port: 80}}}
			err = address{host: options.hostOf(strings.Repeat("n", 63))}.serving(plain, bothBackEnds()).Check(bothBackEnds())
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %.300v, want %q", arg, err, want)
		}
	}
	if err := (Options{profileHost: longest}).validate(routing.DefaultSettings()); !strings.Contains(fmt.Sprint(err), "ROUTE_SHARED_HOSTS") {
		t.Errorf("without the dashboard's host: %v", err)
	}
}
