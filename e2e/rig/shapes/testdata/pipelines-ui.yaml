HTTPRoutes:
- metadata:
    name: pipelines
    namespace: platform
  spec:
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: istio-system
    rules:
    - backendRefs:
      - group: ""
        kind: Service
        name: pipelines
        port: 80
        weight: 1
      matches:
      - path:
          type: PathPrefix
          value: /pipeline
      timeouts:
        request: 5m
  status:
    parents: null
VirtualServices:
- metadata:
    name: pipelines
    namespace: platform
  spec:
    gateways:
    - istio-system/public
    hosts:
    - '*'
    http:
    - match:
      - uri:
          prefix: /pipeline/
      route:
      - destination:
          host: pipelines.platform.svc.cluster.local
          port:
            number: 80
      timeout: 300s
    - match:
      - uri:
          exact: /pipeline
      route:
      - destination:
          host: pipelines.platform.svc.cluster.local
          port:
            number: 80
      timeout: 300s
  status: {}
