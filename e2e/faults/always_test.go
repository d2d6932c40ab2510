package faults_test

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

const policyKind = "AuthorizationPolicy"

// judge checks what must hold after every single write. before is nil for a new object, and after
// for one that is gone.
func (h *history) judge(before, after object) {
	changed := cmp.Or(after, before)
	if changed.GetKind() == "Event" && after != nil && field(after, "reason") == `"NameTaken"` {
		h.violate("fallback name: %s", field(after, "message"))
	}
	owner := h.ownerOf(changed)
	switch {
	case owner == nil:
	case changed == owner:
		if before != nil && !isStopped(before) && isStopped(owner) {
			h.allowances[owner.GetUID()]++
		}
	case isForeign(changed):
		if before != nil && (after == nil || content(before) != content(after)) {
			h.violate("foreign object: %s was changed or deleted", describe(before))
		}
	case changed.GetKind() == "Pod":
		h.judgePod(owner, before, after)
	case isOurs(changed):
		members := h.familyOf(owner)
		h.judgeCount(owner, members, changed)
		h.judgeRoutes(owner, members, changed)
		if before == nil {
			h.judgeName(owner, changed)
		}
		if after == nil && changed.GetKind() == "VirtualService" {
			h.judgeHandover(owner, members)
		}
		if isWorkload(changed) && before != nil {
			h.judgeWorkload(owner, before, after)
		}
	}
}

func isOurs(o object) bool { return o.GetLabels()[owned.OwnerKindLabel] != "" && !isForeign(o) }

// foreignLabel is how the tests know what they made on someone else's behalf.
const foreignLabel = "example.test/foreign"

func isForeign(o object) bool { return o.GetLabels()[foreignLabel] != "" }

// content is all of an object that a controller of ours could change.
func content(o object) (text string) {
	for _, path := range []string{"metadata.labels", "metadata.ownerReferences", "spec", "subjects"} {
		text += field(o, path)
	}
	return text
}

func (h *history) judgeCount(owner object, members family, changed object) {
	most := 1
	if changed.GetKind() == policyKind {
		most = 2
	}
	if count := len(members[changed.GetKind()]); count > most {
		h.violate("duplicate child: %s has %d of kind %s", describe(owner), count, changed.GetKind())
	}
}

// judgeName needs no Event, which a kill or a lost answer would suppress. Policies have no fallback name.
func (h *history) judgeName(owner, child object) {
	usual := regexp.MustCompile(strings.NewReplacer("OWNER", owner.GetName(), "NAMESPACE", owner.GetNamespace()).Replace(ownerKindOf(owner).childName))
	if child.GetKind() != policyKind && !usual.MatchString(child.GetName()) {
		h.violate("fallback name: %s does not match %s", describe(child), usual)
	}
}

// judgeHandover follows the end of a VirtualService. If no route at all is left, judgeRoutes objects.
func (h *history) judgeHandover(owner object, members family) {
	if len(members["VirtualService"]) == 0 && len(members["HTTPRoute"]) > 0 && !slices.ContainsFunc(members["HTTPRoute"], isAccepted) {
		h.violate("lost route: the last VirtualService of %s went before the gateway accepted an HTTPRoute", describe(owner))
	}
}

// isAccepted takes any generation, since the gateway's status lags behind each edit of a route that it serves.
func isAccepted(route object) bool {
	var status gatewayv1.RouteStatus
	return json.Unmarshal([]byte(field(route, "status")), &status) == nil && slices.ContainsFunc(status.Parents, func(parent gatewayv1.RouteParentStatus) bool {
		return meta.IsStatusConditionTrue(parent.Conditions, string(gatewayv1.RouteConditionAccepted))
	})
}

// judgeRoutes relies on the stream's never asking for a route to go, and never changing a grant.
func (h *history) judgeRoutes(owner object, members family, changed object) {
	if len(members.routes()) == 0 {
		if isRoute(changed) {
			h.violate("lost route: %s was the last of %s", describe(changed), describe(owner))
		}
		return
	}
	behindWaypoint := slices.ContainsFunc(members["Service"], func(service object) bool {
		return service.GetLabels()["istio.io/use-waypoint"] == "waypoint" && service.GetLabels()["istio.io/ingress-use-waypoint"] == "true"
	})
	if policies := len(members[policyKind]); policies < 2 || !behindWaypoint {
		h.violate("unguarded route: after a write of %s, %s has %d policies, and a Service behind the waypoint: %t",
			describe(changed), describe(owner), policies, behindWaypoint)
	}
}

func (h *history) judgeWorkload(owner, before, after object) {
	switch {
	case after == nil:
		h.violate("unasked restart: %s was deleted", describe(before))
	case field(before, "spec.template") == field(after, "spec.template"), field(before, "spec.replicas") == "0":
	case marked(after, editionMark) > marked(before, editionMark):
	case marked(after, editionMark) == marked(before, editionMark) && field(before, "status.readyReplicas") == "null":
		// A pod that has never been ready holds no work, and may give way to one with newer labels.
		h.allowances[owner.GetUID()]++
	default:
		h.violate("unasked restart: the template of %s changed from %s to %s", describe(after), field(before, "spec.template"), field(after, "spec.template"))
	}
}

func (h *history) judgePod(owner, before, after object) {
	if before == nil || before.GetDeletionTimestamp() != nil || after != nil && after.GetDeletionTimestamp() == nil {
		return
	}
	// A ReplicaSet that did not hear the answer to its create makes a second pod, and then ends one.
	hasTwin := slices.ContainsFunc(h.familyOf(owner)["Pod"], func(other object) bool {
		return other.GetUID() != before.GetUID() && h.parentOf(other) == h.parentOf(before)
	})
	switch {
	case marked(before, editionMark) < marked(owner, editionMark) || hasTwin:
	case h.allowances[owner.GetUID()] > 0:
		h.allowances[owner.GetUID()]--
	default:
		h.violate("unasked restart: %s ended, though %s was neither stopped nor given another pod", describe(before), describe(owner))
	}
}
