//go:build node && !unit

package kubelet_test

import (
	"context"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// serveDNS stands in for CoreDNS. It knows only NAME.NAMESPACE.svc.cluster.local.
func serveDNS(ctx context.Context) error {
	listener, err := net.ListenPacket("udp", nodeIP+":53")
	if err != nil {
		return err
	}
	go func() {
		for packet := make([]byte, 1500); ; {
			size, from, err := listener.ReadFrom(packet)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(packet[:size]) != nil || len(query.Questions) != 1 {
				continue
			}
			if reply, err := resolve(ctx, query).Pack(); err == nil {
				_, _ = listener.WriteTo(reply, from)
			}
		}
	}()
	return nil
}

func resolve(ctx context.Context, query dnsmessage.Message) *dnsmessage.Message {
	reply := &dnsmessage.Message{Header: dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true}, Questions: query.Questions}
	question, service := query.Questions[0], &corev1.Service{}
	labels := strings.Split(strings.TrimSuffix(question.Name.String(), ".svc.cluster.local."), ".")
	if len(labels) != 2 || harness.Cluster.Client.Get(ctx, client.ObjectKey{Namespace: labels[1], Name: labels[0]}, service) != nil {
		reply.RCode = dnsmessage.RCodeNameError
	} else if address, err := netip.ParseAddr(service.Spec.ClusterIP); err == nil && question.Type == dnsmessage.TypeA {
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET}, Body: &dnsmessage.AResource{A: address.As4()},
		}}
	}
	return reply
}
