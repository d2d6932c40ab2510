package mesh

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// Config is the part of Istio's mesh configuration that the plugin evaluates.
type Config struct {
	RootNamespace                  string     `json:"rootNamespace"`
	TrustDomain                    string     `json:"trustDomain"`
	EnableAutoMtls                 *bool      `json:"enableAutoMtls"`
	DefaultServiceExportTo         []string   `json:"defaultServiceExportTo"`
	DefaultDestinationRuleExportTo []string   `json:"defaultDestinationRuleExportTo"`
	ExtensionProviders             []Provider `json:"extensionProviders"`
	// Unevaluated are its other fields that may change an answer.
	Unevaluated []string `json:"-"`
}

// Provider is what a CUSTOM policy names.
type Provider struct {
	Name string      `json:"name"`
	HTTP *Authorizer `json:"envoyExtAuthzHttp"`
	GRPC *Authorizer `json:"envoyExtAuthzGrpc"`
}

// Authorizer is the server that a provider asks.
type Authorizer struct {
	Service                  string   `json:"service"`
	Port                     Port     `json:"port"`
	HeadersToUpstreamOnAllow []string `json:"headersToUpstreamOnAllow"`
}

// Port may be written as a number or as text.
type Port uint32

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Port) UnmarshalJSON(text []byte) error {
	return yaml.Unmarshal([]byte(strings.Trim(string(text), `"`)), (*uint32)(p))
}

// knownMeshFields are evaluated, or have no bearing on whether a request from a gateway gets through.
var knownMeshFields = []string{
	"rootNamespace", "trustDomain", "enableAutoMtls", "extensionProviders",
	"defaultServiceExportTo", "defaultDestinationRuleExportTo",
	"accessLogFile", "accessLogFormat", "accessLogEncoding", "enableEnvoyAccessLogService", "disableEnvoyListenerLog",
	"enableTracing", "enablePrometheusMerge", "defaultProviders", "inboundClusterStatName", "outboundClusterStatName",
	"connectTimeout", "protocolDetectionTimeout", "hboneIdleTimeout", "tcpKeepalive", "dnsRefreshRate",
	"defaultHttpRetryPolicy", "defaultInboundHttpRetryPolicy", "localityLbSetting", "serviceScopeConfigs", "serviceSettings",
	"outboundTrafficPolicy", "defaultConfig", "tlsDefaults", "meshMTLS", "caCertificates",
	// It only changes paths that are not in their normal form, which the trace does not judge.
	"pathNormalization",
}

// ParseConfig reads the key "mesh" of Istio's ConfigMap.
func ParseConfig(text string) (Config, error) {
	var config Config
	var fields map[string]any
	if err := errors.Join(yaml.Unmarshal([]byte(text), &config), yaml.Unmarshal([]byte(text), &fields)); err != nil {
		return Config{}, err
	}
	config.Unevaluated = otherKeys(fields, knownMeshFields...)
	proxy, _ := fields["defaultConfig"].(map[string]any)
	if proxy["interceptionMode"] == "NONE" {
		config.Unevaluated = append(config.Unevaluated, "defaultConfig.interceptionMode")
	}
	return config, nil
}

// Authorizer returns nil if no provider of that name authorizes requests.
func (c Config) Authorizer(name string) *Authorizer {
	i := slices.IndexFunc(c.ExtensionProviders, func(provider Provider) bool { return provider.Name == name })
	if i < 0 {
		return nil
	}
	return cmp.Or(c.ExtensionProviders[i].HTTP, c.ExtensionProviders[i].GRPC)
}

// ExportsService goes by the Service's annotation, or else by the mesh's default.
func (c Config) ExportsService(service *corev1.Service, to string) bool {
	exportTo := strings.Fields(strings.ReplaceAll(service.Annotations[ExportAnnotation], ",", " "))
	return IsExported(orDefault(exportTo, c.DefaultServiceExportTo), service.Namespace, to)
}

// ExportAnnotation limits the namespaces whose proxies know a Service.
const ExportAnnotation = "networking.istio.io/exportTo"

// orDefault returns an object's exportTo, or else the mesh's default for its kind.
func orDefault(exportTo, byDefault []string) []string {
	if len(exportTo) > 0 {
		return exportTo
	}
	return byDefault
}

// ClusterDomain returns the domain that Istio's charts give a proxy as "--domain NAMESPACE.svc.DOMAIN", or "".
func ClusterDomain(proxy *corev1.Pod) string {
	for _, container := range proxy.Spec.Containers {
		if i := slices.Index(container.Args, "--domain"); i >= 0 && i+1 < len(container.Args) {
			_, domain, _ := strings.Cut(container.Args[i+1], ".svc.")
			return domain
		}
	}
	return ""
}
