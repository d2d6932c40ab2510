//go:build istio

package xds

import (
	"context"
	"fmt"
	"slices"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	corev1 "k8s.io/api/core/v1"
)

const fetchTimeout = 30 * time.Second

// envoy is what istiod sends to one pod's Envoy.
type envoy struct {
	mesh      *Mesh
	node      *corev3.Node
	listeners []*listenerv3.Listener
	clusters  []*clusterv3.Cluster
	routes    map[string]*routev3.RouteConfiguration
	endpoints map[string]*endpointv3.ClusterLoadAssignment
}

func isWaypoint(pod *corev1.Pod) bool {
	return pod.Labels["gateway.istio.io/managed"] == "istio.io-mesh-controller"
}

func hasSidecar(pod *corev1.Pod) bool { return pod.Annotations["sidecar.istio.io/status"] != "" }

func isCaptured(pod *corev1.Pod) bool {
	return pod.Annotations["ambient.istio.io/redirection"] == "enabled"
}

// envoyOf connects as the pod's proxy, which is a "router", a "waypoint" or a "sidecar".
func (m *Mesh) envoyOf(pod *corev1.Pod, role string) *envoy {
	id := fmt.Sprintf("%s~%s~%s.%s~%[4]s.svc.cluster.local", role, pod.Status.PodIP, pod.Name, pod.Namespace)
	if m.proxies[id] == nil {
		e := &envoy{
			mesh: m, node: &corev3.Node{Id: id, Metadata: nodeMetadata(pod)},
			routes: map[string]*routev3.RouteConfiguration{}, endpoints: map[string]*endpointv3.ClusterLoadAssignment{},
		}
		e.listeners, e.clusters = fetch[listenerv3.Listener](e), fetch[clusterv3.Cluster](e)
		m.proxies[id] = e
	}
	return m.proxies[id]
}

func (e *envoy) listenerBytes() (all []byte) {
	for _, listener := range e.listeners {
		var err error
		all, err = proto.MarshalOptions{}.MarshalAppend(all, listener)
		must(err)
	}
	return all
}

// nodeMetadata is what Istio's agent would tell istiod.
func nodeMetadata(pod *corev1.Pod) *structpb.Struct {
	labels := map[string]any{}
	for key, value := range pod.Labels {
		labels[key] = value
	}
	fields := map[string]any{
		"NAMESPACE": pod.Namespace, "LABELS": labels, "SERVICE_ACCOUNT": accountOf(pod), "INSTANCE_IPS": pod.Status.PodIP,
		"CLUSTER_ID": "Kubernetes", "ISTIO_VERSION": "1.31.0",
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, variable := range container.Env {
			if variable.Name == "ISTIO_META_ENABLE_HBONE" {
				fields["ENABLE_HBONE"] = variable.Value
			}
		}
	}
	metadata, err := structpb.NewStruct(fields)
	must(err)
	return metadata
}

// fetch returns istiod's first answer on a new stream, for the named resources or for all.
func fetch[T any, P interface {
	*T
	proto.Message
}](e *envoy, names ...string) []P {
	ctx, cancel := context.WithTimeout(e.mesh.ctx, fetchTimeout)
	defer cancel()
	stream, err := discoveryv3.NewAggregatedDiscoveryServiceClient(e.mesh.connection).StreamAggregatedResources(ctx)
	must(err)
	must(stream.Send(&discoveryv3.DiscoveryRequest{Node: e.node, TypeUrl: "type.googleapis.com/" + string(proto.MessageName(P(new(T)))), ResourceNames: names}))
	response, err := stream.Recv()
	must(err)
	resources := make([]P, len(response.Resources))
	for i, packed := range response.Resources {
		resources[i] = new(T)
		must(packed.UnmarshalTo(resources[i]))
	}
	return resources
}

func fetchNamed[T any, P interface {
	*T
	proto.Message
}](e *envoy, known map[string]P, name string) P {
	if known[name] == nil {
		for _, resource := range fetch[T, P](e, name) {
			known[name] = resource
		}
	}
	return known[name]
}

// named returns nil if no resource has the name.
func named[P interface{ GetName() string }](resources []P, name string) (found P) {
	if i := slices.IndexFunc(resources, func(resource P) bool { return resource.GetName() == name }); i >= 0 {
		found = resources[i]
	}
	return found
}
