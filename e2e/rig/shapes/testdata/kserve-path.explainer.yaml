HTTPRoutes:
  refused:
  - 'rules[1].regex: Forbidden: gateways rank an HTTPRoute''s expression differently,
    so it needs a host of the route''s own, on which every prefix is "/"; an exact
    path works anywhere'
VirtualServices:
- metadata:
    name: iris-path
    namespace: research
  spec:
    gateways:
    - istio-system/public
    hosts:
    - serving.example
    http:
    - headers:
        request:
          set:
            kserve-isvc-name: iris
            kserve-isvc-namespace: research
      match:
      - uri:
          regex: ^/serving/research/iris(?:/v1/models/[\w-]+:explain)$
      route:
      - destination:
          host: iris-explainer.research.svc.cluster.local
          port:
            number: 80
      timeout: 180s
    - headers:
        request:
          set:
            kserve-isvc-name: iris
            kserve-isvc-namespace: research
      match:
      - uri:
          prefix: /serving/research/iris/
      route:
      - destination:
          host: iris-predictor.research.svc.cluster.local
          port:
            number: 80
      timeout: 60s
    - match:
      - uri:
          exact: /serving/research/iris
      redirect:
        redirectCode: 302
        uri: /serving/research/iris/
  status: {}
