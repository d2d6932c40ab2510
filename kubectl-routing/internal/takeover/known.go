package takeover

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// patterns match a difference as "Kind name path=value", with the live value as JSON. Each matches up to the
// end of a field's name, so that it covers what is below that field. A pattern may start anywhere after a space or dot.
func patterns(each ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:[^=\[]*(?:\[[^\]]*\][^=\[]*)*[ .])?(?:` + strings.Join(each, "|") + `)(?:$|[.\[=])`)
}

const (
	inManager = `containers\[manager\]\.`
	ofObject  = `^\S+ \S+ `
)

// harmless lists all that a live object may lose unnamed. Every other difference is carried into the site, or is reported.
var harmless = patterns(
	// An apply does not change these.
	ofObject+`(status|apiVersion)`,
	ofObject+`metadata\.(uid|resourceVersion|generation|creationTimestamp|managedFields|finalizers|ownerReferences)`,
	`^Namespace \S+ spec`, `^ServiceAccount \S+ secrets`, `^Service \S+ spec\.(clusterIPs?|ipFamilies)`, `caBundle`,

	// The API server's defaults.
	`progressDeadlineSeconds=600`, `revisionHistoryLimit=10`, `(maxSurge|maxUnavailable)="25%"`, `dnsPolicy="ClusterFirst"`, `restartPolicy="Always"`,
	`schedulerName="default-scheduler"`, `template\.spec\.serviceAccount`, `terminationGracePeriodSeconds=30`, `imagePullPolicy="IfNotPresent"`,
	`terminationMessagePath="/dev/termination-log"`, `terminationMessagePolicy="File"`, `defaultMode=420`, `protocol="TCP"`, `fieldRef\.apiVersion="v1"`,
	`\w+Probe\.(timeoutSeconds=1|successThreshold=1|failureThreshold=3|periodSeconds=10|httpGet\.scheme="HTTP")`,
	`(resources|securityContext|namespaceSelector|objectSelector)=\{\}`, `template\.metadata\.creationTimestamp`,
	`^Service \S+ spec\.(type="ClusterIP"|sessionAffinity="None"|ipFamilyPolicy="SingleStack"|internalTrafficPolicy="Cluster")`,
	`webhooks\[[^\]]*\]\.timeoutSeconds=10`, `matchPolicy="Equivalent"`, `reinvocationPolicy="Never"`, `scope="\*"`, `service\.port=443`,
	`conversion\.strategy="None"`, `^ValidatingAdmissionPolicy \S+ spec\.failurePolicy="Fail"`, `subjects\[\]\.apiGroup`, `roleRef\.apiGroup`,

	// Labels that describe an object, and the records of the tools that applied it.
	ofObject+`metadata\.labels(\.app|\.control-plane|\[(kustomize\.component|kubernetes\.io/metadata\.name|app\.kubernetes\.io/[\w-]+)\])`,
	`labels\[(app\.kubernetes\.io/managed-by|kustomize\.toolkit\.fluxcd\.io/name(space)?)\]`,
	`annotations\[(kubectl\.kubernetes\.io/(last-applied-configuration|restartedAt)|deployment\.kubernetes\.io/revision)\]`,
	`annotations\[(argocd\.argoproj\.io/tracking-id|controller-gen\.kubebuilder\.io/version)\]`,

	// Values in Kubeflow's own manifests, which suit its programs and not ours.
	inManager+`(image|resources\.limits\.cpu="500m")`, `containers\[kube-rbac-proxy\]`, `securityContext\.runAsUser=(999|1000|65532)`,
	inManager+`securityContext\.runAsNonRoot=true`, `terminationGracePeriodSeconds=10`, `livenessProbe\.initialDelaySeconds=5`,
	`httpGet\.port="http"`, `ports\[8081\]\.name="http"`, `targetPort="https(-webhook)?"`,
	`^Deployment workspaces-controller spec\.template\.metadata\.annotations\[sidecar\.istio\.io/inject\]="false"`,
	`^CustomResourceDefinition \S+ metadata\.annotations\[cert-manager\.io/inject-ca-from\]`,

	// These have checks of their own.
	inManager+`(command|args)`, `^Deployment \S+ spec\.selector`, `roleRef`, `^CustomResourceDefinition \S+ spec\.versions`,
)

// replaced is what our program decides. A site's own value is named, and does not block.
var replaced = patterns(
	`^Deployment \S+ spec\.(strategy|replicas=0)`, inManager+`(ports|\w+Probe\.(httpGet|exec|tcpSocket|grpc))`,
)

// wiring connects our own objects. A live value could break them, so it is never carried, and it blocks.
var wiring = patterns(
	`serviceAccountName`, `volumes\[cert\]`, `^Certificate \S+ spec\.secretName`, `^Service \S+ spec\.(selector|ports)`,
	`webhooks\[[^\]]*\](\.(clientConfig|rules|admissionReviewVersions)|=.*)`, `^CustomResourceDefinition \S+ spec\.conversion`,
	`^(EnvoyFilter|Sidecar|AuthorizationPolicy|Gateway|ValidatingAdmissionPolicy(Binding)?) \S+ spec`,
)

var selectedLabels = patterns(`template\.metadata\.labels(\.app|\.control-plane|\[(kustomize\.component|app\.kubernetes\.io/[\w-]+)\])`)

func (c comparison) isWiring(d difference) bool {
	return c.matches(wiring, d) || d.ours != nil && c.matches(selectedLabels, d)
}

// absenceMatters lists the fields that restrict by being set. Any other field that only the site has loses nothing.
var absenceMatters = patterns(inManager+`resources\.limits\.memory`, `^Namespace \S+ metadata\.labels(\.istio-injection|\[pod-security[^\]]*\])`)

var amounts = patterns(inManager + `resources\.(requests|limits)\.[\w-]+`)

func (c comparison) matches(known *regexp.Regexp, d difference) bool {
	return known.MatchString(fmt.Sprintf("%s %s %s=%s", c.kind, c.name, d.path, shortValue(d.live)))
}

// shortValue leaves out the contents of an object or list, which no pattern looks at.
func shortValue(value any) string {
	if object, isObject := value.(fields); isObject && len(object) > 0 {
		return "object"
	}
	if _, isList := value.([]any); isList {
		return "list"
	}
	return compact(value)
}

func (c comparison) isHarmless(d difference) bool {
	if c.matches(amounts, d) {
		had, errHad := resource.ParseQuantity(fmt.Sprint(d.live))
		gets, errGets := resource.ParseQuantity(fmt.Sprint(d.ours))
		if errHad == nil && errGets == nil && gets.Cmp(had) >= 0 {
			return true
		}
	}
	return c.matches(harmless, d)
}
