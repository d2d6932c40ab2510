package takeover

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var allVerbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}

// permissionsOf spells out an RBAC rule, as "verb group/resource name".
func permissionsOf(rule any) (permissions []string) {
	listed := func(field string, otherwise ...string) (words []string) {
		object, _ := rule.(fields)
		items, _ := object[field].([]any)
		for _, item := range items {
			words = append(words, fmt.Sprint(item))
		}
		if len(words) == 0 {
			return otherwise
		}
		return words
	}
	verbs := listed("verbs")
	if slices.Contains(verbs, "*") {
		verbs = allVerbs
	}
	for _, verb := range verbs {
		for _, group := range listed("apiGroups", "") {
			for _, target := range slices.Concat(listed("resources"), listed("nonResourceURLs")) {
				for _, name := range listed("resourceNames", "") {
					permissions = append(permissions, verb+" "+group+"/"+target+" "+name)
				}
			}
		}
	}
	return permissions
}

// Our ClusterRoles grant the events that Kubeflow's Roles do, and users may not write a Workspace's status.
var harmlessPermissions = regexp.MustCompile(`^((create|patch) /events|\w+ kubeflow\.org/workspace(kind)?s/status) $`)

// lostRules returns the live rules that grant something which ours do not.
func lostRules(live, ours []any) (lost []any) {
	var granted []string
	for _, rule := range ours {
		granted = append(granted, permissionsOf(rule)...)
	}
	isLost := func(permission string) bool {
		forAnyName := permission[:strings.LastIndex(permission, " ")+1]
		return !slices.Contains(granted, permission) && !slices.Contains(granted, forAnyName) && !harmlessPermissions.MatchString(permission)
	}
	for _, rule := range live {
		if slices.ContainsFunc(permissionsOf(rule), isLost) {
			lost = append(lost, rule)
		}
	}
	return lost
}
