HTTPRoutes:
- metadata:
    name: job
    namespace: research
  spec:
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: istio-system
    rules:
    - filters:
      - requestRedirect:
          path:
            replaceFullPath: /research/job/
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /research/job
    - backendRefs:
      - group: ""
        kind: Service
        name: job-ui
        port: 4040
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
          value: /research/job
      timeouts:
        request: 0s
  status:
    parents: null
VirtualServices:
- metadata:
    name: job
    namespace: research
  spec:
    gateways:
    - istio-system/public
    hosts:
    - '*'
    http:
    - match:
      - uri:
          prefix: /research/job/
      rewrite:
        uri: /
      route:
      - destination:
          host: job-ui.research.svc.cluster.local
          port:
            number: 4040
    - match:
      - uri:
          exact: /research/job
      redirect:
        redirectCode: 302
        uri: /research/job/
  status: {}
