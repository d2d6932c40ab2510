HTTPRoute:
  metadata:
    name: lab
    namespace: team
  spec:
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: kubeflow-gateway
      namespace: kubeflow
    rules:
    - filters:
      - requestRedirect:
          path:
            replaceFullPath: /stopped
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - headers:
        - name: accept
          type: RegularExpression
          value: ^(?:text/html.*)$
        path:
          type: PathPrefix
          value: /lab
    - filters:
      - requestRedirect:
          path:
            replaceFullPath: /lab/
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /lab
    - backendRefs:
      - group: ""
        kind: Service
        name: lab
        port: 80
        weight: 1
      matches:
      - path:
          type: PathPrefix
          value: /lab
      timeouts:
        request: 0s
    - filters:
      - requestRedirect:
          hostname: new.example
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: PathPrefix
          value: /moved
    - filters:
      - requestRedirect:
          path:
            replaceFullPath: /old/
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /old
    - filters:
      - requestRedirect:
          hostname: new.example
          path:
            replaceFullPath: /
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: PathPrefix
          value: /old
  status:
    parents: null
VirtualService:
  metadata:
    name: lab
    namespace: team
  spec:
    gateways:
    - kubeflow/kubeflow-gateway
    hosts:
    - '*'
    http:
    - match:
      - headers:
          accept:
            regex: ^(?:text/html.*)$
        uri:
          prefix: /lab/
      redirect:
        redirectCode: 302
        uri: /stopped
    - match:
      - uri:
          prefix: /lab/
      route:
      - destination:
          host: lab.team.svc.cluster.local
          port:
            number: 80
    - match:
      - uri:
          exact: /lab
      redirect:
        redirectCode: 302
        uri: /lab/
    - match:
      - uri:
          prefix: /moved/
      redirect:
        authority: new.example
        derivePort: FROM_REQUEST_PORT
        redirectCode: 302
    - match:
      - uri:
          exact: /moved
      redirect:
        authority: new.example
        derivePort: FROM_REQUEST_PORT
        redirectCode: 302
    - match:
      - uri:
          prefix: /old/
      redirect:
        authority: new.example
        derivePort: FROM_REQUEST_PORT
        redirectCode: 302
        uri: /
    - match:
      - uri:
          exact: /old
      redirect:
        redirectCode: 302
        uri: /old/
  status: {}
