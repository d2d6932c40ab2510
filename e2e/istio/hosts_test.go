//go:build istio

package istio_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

const withProfileHosts = `
components: [../kubeflow-routing/config/components/profile-hosts]
configMapGenerator:
  - name: profile-hosts
    namespace: kubeflow
    literals: ["PROFILE_HOST={namespace}.nb.example", ROUTE_SHARED_HOSTS=kubeflow.example, FORCE_HOST_CHANGE=true]
`

// page is a browser that sends more headers, given as pairs of a name and a value.
func page(user, address string, headers ...string) visit {
	return visit{fmt.Sprint(user, " at ", address, " with ", headers), func(mesh *xds.Mesh) (xds.Answer, error) {
		ingress, err := mesh.Pod("istio-system", "istio", stockIngress)
		if err != nil {
			return xds.Answer{}, err
		}
		request := requestFor(address, user)
		for pair := range slices.Chunk(headers, 2) {
			request.Header.Set(pair[0], pair[1])
		}
		return mesh.Ingress(ingress, request)
	}}
}

func (v visit) isSentTo(host, uri string) check {
	return v.gets("be sent to "+host+uri, func(answer xds.Answer) bool {
		return answer.Status == http.StatusFound && answer.Redirect == xds.Redirect{Host: host, URI: uri}
	})
}

func (v visit) findsNothing() check {
	return v.gets("find nothing", func(answer xds.Answer) bool { return answer.Status == http.StatusNotFound })
}

func TestAProfilesHostServesOnlyItsOwnServersAndOrigin(t *testing.T) {
	for _, mode := range []struct {
		overlay, platform string
		labels            map[string]string
	}{{"sidecar", "", withSidecars}, {"ambient", "ambient-platform", inAmbient}} {
		t.Run(mode.overlay, func(t *testing.T) {
			s := newSite(t, mode.platform != "")
			if s.extra = []string{"ENABLE_CULLING=true"}; mode.platform != "" {
				s.shell("kubectl apply -k kubeflow-routing/config/components/" + mode.platform)
			}
			s.shell(`printf %s "$BLOCK" >> site/kustomization.yaml`, "BLOCK="+withProfileHosts)
			t.Cleanup(func() { s.shell("kubectl delete --ignore-not-found -n kubeflow virtualservice/profile-hosts") })
			s.use(mode.overlay)
			if forced := strings.Count(s.shell("kubectl kustomize site"), `FORCE_HOST_CHANGE: "true"`); forced != 5 {
				t.Errorf("%d ConfigMaps force the change, and not the site's and four controllers'", forced)
			}
			p := newProfile(t, mode.labels, "notebook.yaml", "servers.yaml")
			t.Cleanup(func() { s.removeServers(p) })
			host, user := string(p)+".nb.example", p.owner()
			own := "http://" + host
			link := []string{"Sec-Fetch-Site", "same-site", "Sec-Fetch-Mode", "navigate", "Sec-Fetch-Dest", "document"}

			checks := []check{
				browser(user, siteURL+"/").hasNoRoute(),
				browser(user, own+"/").findsNothing(),
				browser(user, own+"/jupyter/").findsNothing(),
				browser(user, "http://empty.nb.example/").findsNothing(),
				browser(user, own+"/oauth2/start?rd=a").isSentTo("kubeflow.example", "/oauth2/start?rd=a"),
			}
			for _, kind := range allKinds {
				path, pod := p.pathOf(kind), p.pod(t, kind)
				checks = append(checks,
					browser(user, siteURL+path+"a?b").isSentTo(host, path+"a?b"),
					browser(user, "http://empty.nb.example"+path).findsNothing(),
					browser("stranger@example.com", own+path).isRefused(),
					page(user, own+path, link...).reaches(pod),
					page(user, own+path, "Origin", own, "Authorization", "Bearer login").gets("arrive without the token", func(answer xds.Answer) bool {
						return answer.Status == http.StatusOK && answer.Header.Get("Authorization") == ""
					}))
				for _, foreign := range [][]string{{"Origin", "http://bob.nb.example"}, {"Origin", "null"}, {"Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "script"}} {
					checks = append(checks, page(user, own+path+"metrics", foreign...).isSentTo("", "/cross-origin-request-refused"),
						page(user, own+path, foreign...).isSentTo("", "/cross-origin-request-refused"))
				}
			}
			eventually(t, checks...)
			checkCullers(t, p)

			harness.Edit(t, string(p), "lab", func(n *notebookv1.Notebook) {
				metav1.SetMetaDataAnnotation(&n.ObjectMeta, notebookv1.StopAnnotation, "")
			})
			eventually(t, page(user, own+p.pathOf(notebook)+"lab", link...).isSentTo("kubeflow.example", "/jupyter/notebook/details/"+string(p)+"/lab"))
		})
	}
}
