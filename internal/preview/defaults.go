package preview

import (
	"reflect"
	"strings"
)

type members = map[string]any

var (
	containerDefaults = members{"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}
	probeDefaults     = members{"timeoutSeconds": int64(1), "periodSeconds": int64(10), "successThreshold": int64(1), "failureThreshold": int64(3)}
	fileDefaults      = members{"defaultMode": int64(0o644)}
)

// templateDefaults are what the API server fills into a pod template, by the name of the enclosing
// field. One that is missing here shows as a difference, so a mistake predicts a restart and never hides
// one.
var templateDefaults = map[string]members{
	"spec": {
		"dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler", "securityContext": members{},
		"terminationGracePeriodSeconds": int64(30), "volumeMode": "Filesystem",
	},
	"containers": containerDefaults, "initContainers": containerDefaults,
	"livenessProbe": probeDefaults, "readinessProbe": probeDefaults, "startupProbe": probeDefaults,
	"secret": fileDefaults, "configMap": fileDefaults, "downwardAPI": fileDefaults, "projected": fileDefaults,
	"ports":               {"protocol": "TCP"},
	"httpGet":             {"path": "/", "scheme": "HTTP"},
	"grpc":                {"service": ""},
	"fieldRef":            {"apiVersion": "v1"},
	"volumes":             {"emptyDir": members{}},
	"hostPath":            {"type": ""},
	"serviceAccountToken": {"expirationSeconds": int64(3600)},
}

// dropDefaults removes them from a decoded template. A template that is written lacks them, and the
// API server, which a preview does not ask, would put them back.
func dropDefaults(field string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropDefaults(field, item)
		}
	case members:
		if image, ok := value["image"].(string); ok && value["imagePullPolicy"] == defaultPullPolicy(image) {
			delete(value, "imagePullPolicy")
		}
		// The server keeps the deprecated spelling equal to the current one.
		if alias, ok := value["serviceAccount"]; ok && field == "spec" {
			delete(value, "serviceAccount")
			if value["serviceAccountName"] == nil {
				value["serviceAccountName"] = alias
			}
		}
		for key, member := range value {
			if reflect.DeepEqual(member, templateDefaults[field][key]) {
				delete(value, key)
			}
			dropDefaults(key, member)
		}
	}
}

func defaultPullPolicy(image string) string {
	name, _, hasDigest := strings.Cut(image, "@")
	_, tag, hasTag := strings.Cut(name[strings.LastIndexByte(name, '/')+1:], ":")
	if tag == "latest" || !hasTag && !hasDigest {
		return "Always"
	}
	return "IfNotPresent"
}
