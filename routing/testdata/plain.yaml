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
            replaceFullPath: /notebook/team/lab/
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /notebook/team/lab
    - backendRefs:
      - group: ""
        kind: Service
        name: lab
        port: 80
        weight: 1
      matches:
      - path:
          type: PathPrefix
          value: /notebook/team/lab
      timeouts:
        request: 0s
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
      - uri:
          prefix: /notebook/team/lab/
      route:
      - destination:
          host: lab.team.svc.cluster.local
          port:
            number: 80
    - match:
      - uri:
          exact: /notebook/team/lab
      redirect:
        redirectCode: 302
        uri: /notebook/team/lab/
  status: {}
