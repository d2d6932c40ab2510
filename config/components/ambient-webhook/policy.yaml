apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: SERVICE
  namespace: NAMESPACE
spec:
  action: ALLOW
  selector:
    matchLabels: {}
  rules:
    - to:
        - operation:
            ports: ["9443"]
