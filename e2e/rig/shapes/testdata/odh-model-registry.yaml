HTTPRoutes:
- metadata:
    name: research.models
    namespace: routes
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
        name: models
        namespace: research
        port: 8080
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /model-registry/models
      timeouts:
        request: 0s
  status:
    parents: null
VirtualServices:
- metadata:
    name: research.models
    namespace: routes
  spec:
    gateways:
    - istio-system/public
    hosts:
    - '*'
    http:
    - match:
      - uri:
          prefix: /model-registry/models/
      rewrite:
        uri: /
      route:
      - destination:
          host: models.research.svc.cluster.local
          port:
            number: 8080
    - match:
      - uri:
          exact: /model-registry/models
      rewrite:
        uri: /
      route:
      - destination:
          host: models.research.svc.cluster.local
          port:
            number: 8080
  status: {}
