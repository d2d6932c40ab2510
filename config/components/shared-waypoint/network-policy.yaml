# The stock NetworkPolicies of istio-system keep other namespaces from the waypoint: the cullers, and
# a profile's calls to its own Services. The port takes only mutual TLS, and the waypoint authorizes
# each request.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: waypoint
  namespace: istio-system
spec:
  podSelector:
    matchLabels:
      gateway.networking.k8s.io/gateway-name: waypoint
  policyTypes:
    - Ingress
  ingress:
    - from:
        - namespaceSelector: {}
      ports:
        - protocol: TCP
          port: 15008
