// Package kubelet tests our images, from our manifests, on a real kubelet and containerd. Its tests
// have the build tag node, since they need root and hack/isolate-node.sh. Run them with make test-node.
package kubelet
