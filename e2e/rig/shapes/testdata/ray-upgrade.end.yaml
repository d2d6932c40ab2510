HTTPRoutes:
- metadata:
    name: serve
    namespace: research
  spec:
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: inner
      namespace: istio-system
    rules:
    - backendRefs:
      - group: ""
        kind: Service
        name: serve-new
        port: 8000
        weight: 1
      matches:
      - path:
          type: PathPrefix
          value: /
      timeouts:
        request: 0s
  status:
    parents: null
VirtualServices:
- metadata:
    name: serve
    namespace: research
  spec:
    gateways:
    - istio-system/inner
    hosts:
    - '*'
    http:
    - match:
      - uri:
          prefix: /
      route:
      - destination:
          host: serve-new.research.svc.cluster.local
          port:
            number: 8000
  status: {}
