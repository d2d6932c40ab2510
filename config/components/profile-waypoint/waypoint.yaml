# The profile's pods admit everything in their namespace, so this must never be missing while the waypoint runs.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: waypoint-default-deny
spec:
  action: ALLOW
  targetRefs:
    - {group: gateway.networking.k8s.io, kind: Gateway, name: waypoint}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: waypoint
  labels:
    istio.io/waypoint-for: service
spec:
  gatewayClassName: istio-waypoint
  listeners:
    - {name: mesh, protocol: HBONE, port: 15008}
