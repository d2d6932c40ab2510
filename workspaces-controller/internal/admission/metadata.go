package admission

import (
	"maps"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

var metadataPath = templatePath.Child("podMetadata")

// Keys in these domains take a pod out of the mesh, choose its proxy's image, or make it a gateway.
var meshDomains = []string{"istio.io", "gateway.networking.k8s.io"}

func (f *findings) checkMetadataSyntax(metadata v1beta1.PodMetadata) {
	f.add(refuse, metavalidation.ValidateLabels(metadata.Labels, metadataPath.Child("labels"))...)
	f.add(refuse, apivalidation.ValidateAnnotations(metadata.Annotations, metadataPath.Child("annotations"))...)
}

// checkTenantKeys lets a tenant repeat what the kind says, which changes nothing.
func (f *findings) checkTenantKeys(part string, tenant, administrator map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(tenant)) {
		at := metadataPath.Child(part).Key(key)
		switch fixed, isFixed := administrator[key]; {
		case isFixed && fixed != tenant[key]:
			f.add(checkPodMetadata, field.Invalid(at, tenant[key], "the WorkspaceKind sets this key"))
		case !isFixed && controlsMesh(key):
			f.add(checkPodMetadata, field.Invalid(at, tenant[key], "only the WorkspaceKind may set a key that controls the mesh"))
		}
	}
}

func controlsMesh(key string) bool {
	domain, _, qualified := strings.Cut(strings.ToLower(key), "/")
	return qualified && slices.ContainsFunc(meshDomains, func(mesh string) bool { return strings.HasSuffix("."+domain, "."+mesh) })
}
