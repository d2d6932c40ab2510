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
	inProxy   = `containers\[kube-rbac-proxy\]\.`
	ofObject  = `^\S+ \S+ `
	inVersion = `^CustomResourceDefinition \S+ spec\.versions\[[^\]]*\]\.`
	inSchema  = inVersion + `schema[^=]*`

	// stockLabel matches the keys and values with which Kubeflow's manifests describe their objects.
	stockLabel = `labels(\.app|\.control-plane|\[(kustomize\.component|app\.kubernetes\.io/[\w-]+)\])="(` +
		`kustomize|kubeflow-workspaces|pvc-?viewer|(notebook|tensorboard|workspaces)-controller|controller-manager(-sa|-metrics-service)?|` +
		`manager|rbac|kube-rbac-proxy|metrics-reader|serving-cert|webhook(-service)?|certificate|deployment|service(account)?|` +
		`(cluster|leader-election-|manager-|proxy-)?role(binding)?|(mutating|validating)-?webhook-?configuration)"`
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

	// Kubeflow's own labels and descriptions, and the records of the tools that applied an object.
	ofObject+`metadata\.`+stockLabel, `labels\[app\.kubernetes\.io/managed-by\]="kustomize"`,
	`labels\[(kubernetes\.io/metadata\.name|kustomize\.toolkit\.fluxcd\.io/name(space)?)\]`,
	`annotations\[(kubectl\.kubernetes\.io/(last-applied-configuration|restartedAt)|deployment\.kubernetes\.io/revision)\]`,
	`annotations\[(argocd\.argoproj\.io/tracking-id|controller-gen\.kubebuilder\.io/version)\]`,
	inVersion+`[^=]*\.description=".*`, inSchema+`\.dataSourceRef\.x-kubernetes-map-type="atomic"`,

	// Values in Kubeflow's own manifests, which suit its programs and not ours.
	inManager+`command=\["/manager".*`, `^Deployment (tensorboard|pvcviewer|workspaces)-\S+ \S+`+inManager+`resources\.limits\.cpu="500m"`,
	`^Deployment (notebook-\S+ \S+runAsUser=1000|tensorboard-\S+ \S+runAsUser=999|workspaces-\S+ \S+runAsUser=65532)`,
	inManager+`securityContext\.runAsNonRoot=true`, `terminationGracePeriodSeconds=10`, `livenessProbe\.initialDelaySeconds=5`,
	`httpGet\.port="http"`, `ports\[8081\]\.name="http"`, `targetPort="https(-webhook)?"`,
	`^Deployment workspaces-controller spec\.template\.metadata\.annotations\[sidecar\.istio\.io/inject\]="false"`,
	`^CustomResourceDefinition \S+ metadata\.annotations\[cert-manager\.io/inject-ca-from\]`,
	inProxy+`(name|image=".*/kube-rbac-proxy:v[\d.]+"|ports\[8443\]|securityContext\.(allowPrivilegeEscalation=false|capabilities\.drop=\["ALL"\]))`,
	inProxy+`args=\["--secure-listen-address=0\.0\.0\.0:8443","--upstream=http://127\.0\.0\.1:8080/","--logtostderr=true","--v=\d+"\]`,
	inProxy+`resources\.(limits\.(cpu="500m"|memory="128Mi")|requests\.(cpu="5m"|memory="64Mi"))`,

	// These have checks of their own.
	inManager+`args`, `^Deployment \S+ spec\.selector`, `roleRef`,
)

// replaced is what our program decides. A site's own value is named, and does not block.
var replaced = patterns(
	`^Deployment \S+ spec\.(strategy|replicas=0)`, inManager+`(image|command|ports|\w+Probe\.(httpGet|exec|tcpSocket|grpc))`,
	inProxy+`(image|resources|securityContext)`, inVersion+`additionalPrinterColumns`,
	// A field that only the live schema has is lost only where an object uses it, which blocks.
	inSchema+`\.(properties(\.[\w-]+|\[[^\]]*\])=object|x-kubernetes-preserve-unknown-fields)`,
)

// wiring connects our own objects. A live value could break them, so it is never carried, and it blocks.
var wiring = patterns(
	`serviceAccountName`, `volumes\[cert\]`, `^Certificate \S+ spec\.secretName`, `^Service \S+ spec\.(selector|ports)`,
	`webhooks\[[^\]]*\](\.(clientConfig|rules|admissionReviewVersions)|=.*)`, `^CustomResourceDefinition \S+ spec\.(conversion|versions)`,
	`containers\[kube-rbac-proxy\]`, `^(EnvoyFilter|Sidecar|AuthorizationPolicy|Gateway|ValidatingAdmissionPolicy(Binding)?) \S+ spec`,
)

var selectedLabels = patterns(`template\.metadata\.labels(\.app|\.control-plane|\[(kustomize\.component|app\.kubernetes\.io/[\w-]+)\])`)

func (c comparison) isWiring(d difference) bool {
	return c.matches(wiring, d) || d.ours != nil && c.matches(selectedLabels, d)
}

// absenceMatters lists the fields that restrict or permit by being set. Any other field that only the site has loses nothing.
var absenceMatters = patterns(
	inManager+`resources\.limits\.memory`, `^Namespace \S+ metadata\.labels(\.istio-injection|\[pod-security[^\]]*\])`,
	`labels\[rbac\.authorization\.kubeflow\.org/aggregate-to-[\w-]+\]`,
	inSchema+`\.(required|enum|pattern|default|(min|max)(imum|Length|Items)|x-kubernetes-validations)=null`,
)

// Kubeflow aggregates the roles with these names into those of its users.
var tenantRole = regexp.MustCompile(`-(admin|edit|view)$`)

var amounts = patterns(inManager + `resources\.(requests|limits)\.[\w-]+`)

func (c comparison) matches(known *regexp.Regexp, d difference) bool {
	return known.MatchString(fmt.Sprintf("%s %s %s=%s", c.kind, c.name, d.path, shortValue(d.live)))
}

// shortValue leaves out the contents of an object, which no pattern looks at.
func shortValue(value any) string {
	if object, isObject := value.(fields); isObject && len(object) > 0 {
		return "object"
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
