# A waypoint ignores global-deny-all, and without a policy it admits everyone. The controllers
# publish no route behind it while this is missing.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: waypoint-default-deny
  namespace: istio-system
spec:
  action: ALLOW
  targetRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: waypoint
