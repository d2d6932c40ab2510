HTTPRoute:
  metadata:
    name: team.model
    namespace: routes
  spec:
    hostnames:
    - kubeflow.example
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: inner
      namespace: edge
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: edge
    rules:
    - backendRefs:
      - group: ""
        kind: Service
        name: stable
        namespace: team
        port: 81
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replaceFullPath: /healthz
            type: ReplaceFullPath
      matches:
      - path:
          type: Exact
          value: /health
      - path:
          type: Exact
          value: /health/
      timeouts:
        request: 0s
    - backendRefs:
      - group: ""
        kind: Service
        name: fast
        namespace: team
        port: 80
        weight: 1
      matches:
      - headers:
        - name: x-lane
          type: Exact
          value: fast
        path:
          type: PathPrefix
          value: /predict
      timeouts:
        request: 0s
    - backendRefs:
      - group: ""
        kind: Service
        name: stable
        namespace: team
        port: 80
        weight: 90
      - group: ""
        kind: Service
        name: canary
        namespace: trials
        port: 80
        weight: 10
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /predict
      timeouts:
        request: 0s
    - backendRefs:
      - group: ""
        kind: Service
        name: site
        port: 80
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          hostname: site.example
      matches:
      - path:
          type: PathPrefix
          value: /
      timeouts:
        request: 0s
  status:
    parents: null
VirtualService:
  metadata:
    name: team.model
    namespace: routes
  spec:
    gateways:
    - edge/inner
    - edge/public
    hosts:
    - kubeflow.example
    http:
    - match:
      - uri:
          exact: /health
      rewrite:
        uri: /healthz
      route:
      - destination:
          host: stable.team.svc.cluster.local
          port:
            number: 81
    - match:
      - uri:
          exact: /health/
      rewrite:
        uri: /healthz
      route:
      - destination:
          host: stable.team.svc.cluster.local
          port:
            number: 81
    - match:
      - headers:
          x-lane:
            exact: fast
        uri:
          prefix: /predict/
      route:
      - destination:
          host: fast.team.svc.cluster.local
          port:
            number: 80
    - match:
      - headers:
          x-lane:
            exact: fast
        uri:
          exact: /predict
      route:
      - destination:
          host: fast.team.svc.cluster.local
          port:
            number: 80
    - match:
      - uri:
          prefix: /predict/
      rewrite:
        uri: /v1/
      route:
      - destination:
          host: stable.team.svc.cluster.local
          port:
            number: 80
        weight: 90
      - destination:
          host: canary.trials.svc.cluster.local
          port:
            number: 80
        weight: 10
    - match:
      - uri:
          exact: /predict
      rewrite:
        uri: /v1
      route:
      - destination:
          host: stable.team.svc.cluster.local
          port:
            number: 80
        weight: 90
      - destination:
          host: canary.trials.svc.cluster.local
          port:
            number: 80
        weight: 10
    - match:
      - uri:
          prefix: /
      rewrite:
        authority: site.example
      route:
      - destination:
          host: site.routes.svc.cluster.local
          port:
            number: 80
  status: {}
