HTTPRoute:
  metadata:
    annotations:
      note: "n"
      routing.kubeflow.org/managed-keys: annotation:note,label:app
    labels:
      app: model
    name: model
    namespace: team
  spec:
    hostnames:
    - '*.models.example'
    - model.example
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: kubeflow-gateway
      namespace: kubeflow
      sectionName: web
    rules:
    - filters:
      - requestRedirect:
          path:
            replaceFullPath: /api/v2/
            type: ReplaceFullPath
          port: 8443
          scheme: https
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /api/v2
    - backendRefs:
      - group: ""
        kind: Service
        name: api
        port: 8082
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v2
            type: ReplacePrefixMatch
      - requestHeaderModifier:
          add:
          - name: via
            value: gateway
          remove:
          - cookie
          - x-debug
          set:
          - name: a
            value: b
          - name: x-root
            value: /api/v2/
        type: RequestHeaderModifier
      matches:
      - path:
          type: PathPrefix
          value: /api/v2
      timeouts:
        request: 0s
    - filters:
      - requestRedirect:
          path:
            replaceFullPath: /api/
            type: ReplaceFullPath
          port: 8443
          scheme: https
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /api
    - backendRefs:
      - group: ""
        kind: Service
        name: api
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
          value: /api
      timeouts:
        request: 1m1s500ms
    - backendRefs:
      - group: ""
        kind: Service
        name: site
        port: 80
        weight: 1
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
    annotations:
      note: "n"
      routing.kubeflow.org/managed-keys: annotation:note,label:app
    labels:
      app: model
    name: model
    namespace: team
  spec:
    gateways:
    - kubeflow/kubeflow-gateway
    hosts:
    - '*.models.example'
    - model.example
    http:
    - headers:
        request:
          add:
            via: gateway
          remove:
          - cookie
          - x-debug
          set:
            a: b
            x-root: /api/v2/
      match:
      - uri:
          prefix: /api/v2/
      rewrite:
        uri: /v2/
      route:
      - destination:
          host: api.team.svc.corp.example
          port:
            number: 8082
    - match:
      - uri:
          exact: /api/v2
      redirect:
        port: 8443
        redirectCode: 302
        scheme: https
        uri: /api/v2/
    - match:
      - uri:
          prefix: /api/
      rewrite:
        uri: /
      route:
      - destination:
          host: api.team.svc.corp.example
          port:
            number: 8080
      timeout: 61.500s
    - match:
      - uri:
          exact: /api
      redirect:
        port: 8443
        redirectCode: 302
        scheme: https
        uri: /api/
    - match:
      - uri:
          prefix: /
      route:
      - destination:
          host: site.team.svc.corp.example
          port:
            number: 80
  status: {}
