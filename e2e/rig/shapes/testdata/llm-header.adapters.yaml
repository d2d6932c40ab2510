HTTPRoutes:
- metadata:
    name: chat
    namespace: research
  spec:
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: istio-system
    rules:
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/chat/completions
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /publishers/research/models/small/v1/chat/completions
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/completions
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /publishers/research/models/small/v1/completions
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/responses
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /publishers/research/models/small/v1/responses
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/messages
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /publishers/research/models/small/v1/messages
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/chat/completions
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /research/chat/v1/chat/completions
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/completions
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /research/chat/v1/completions
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/responses
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /research/chat/v1/responses
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1/messages
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /research/chat/v1/messages
      timeouts:
        request: 0s
    - backendRefs:
      - group: ""
        kind: Service
        name: chat
        port: 8000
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
          value: /publishers/research/models/small
      timeouts:
        request: 0s
    - backendRefs:
      - group: inference.networking.k8s.io
        kind: InferencePool
        name: chat-pool
        port: 8000
        weight: 1
      matches:
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/chat/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/chat/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-0
        path:
          type: Exact
          value: /v1/chat/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-0
        path:
          type: Exact
          value: /v1/chat/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-1
        path:
          type: Exact
          value: /v1/chat/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-1
        path:
          type: Exact
          value: /v1/chat/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-2
        path:
          type: Exact
          value: /v1/chat/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-2
        path:
          type: Exact
          value: /v1/chat/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-3
        path:
          type: Exact
          value: /v1/chat/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-3
        path:
          type: Exact
          value: /v1/chat/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-4
        path:
          type: Exact
          value: /v1/chat/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-4
        path:
          type: Exact
          value: /v1/chat/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-5
        path:
          type: Exact
          value: /v1/chat/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-5
        path:
          type: Exact
          value: /v1/chat/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-6
        path:
          type: Exact
          value: /v1/chat/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-6
        path:
          type: Exact
          value: /v1/chat/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/responses
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/responses/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/messages
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: Exact
          value: /v1/messages/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-0
        path:
          type: Exact
          value: /v1/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-0
        path:
          type: Exact
          value: /v1/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-0
        path:
          type: Exact
          value: /v1/responses
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-0
        path:
          type: Exact
          value: /v1/responses/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-0
        path:
          type: Exact
          value: /v1/messages
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-0
        path:
          type: Exact
          value: /v1/messages/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-1
        path:
          type: Exact
          value: /v1/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-1
        path:
          type: Exact
          value: /v1/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-1
        path:
          type: Exact
          value: /v1/responses
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-1
        path:
          type: Exact
          value: /v1/responses/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-1
        path:
          type: Exact
          value: /v1/messages
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-1
        path:
          type: Exact
          value: /v1/messages/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-2
        path:
          type: Exact
          value: /v1/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-2
        path:
          type: Exact
          value: /v1/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-2
        path:
          type: Exact
          value: /v1/responses
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-2
        path:
          type: Exact
          value: /v1/responses/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-2
        path:
          type: Exact
          value: /v1/messages
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-2
        path:
          type: Exact
          value: /v1/messages/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-3
        path:
          type: Exact
          value: /v1/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-3
        path:
          type: Exact
          value: /v1/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-3
        path:
          type: Exact
          value: /v1/responses
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-3
        path:
          type: Exact
          value: /v1/responses/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-3
        path:
          type: Exact
          value: /v1/messages
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-3
        path:
          type: Exact
          value: /v1/messages/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-4
        path:
          type: Exact
          value: /v1/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-4
        path:
          type: Exact
          value: /v1/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-4
        path:
          type: Exact
          value: /v1/responses
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-4
        path:
          type: Exact
          value: /v1/responses/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-4
        path:
          type: Exact
          value: /v1/messages
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-4
        path:
          type: Exact
          value: /v1/messages/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-5
        path:
          type: Exact
          value: /v1/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-5
        path:
          type: Exact
          value: /v1/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-5
        path:
          type: Exact
          value: /v1/responses
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-5
        path:
          type: Exact
          value: /v1/responses/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-5
        path:
          type: Exact
          value: /v1/messages
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-5
        path:
          type: Exact
          value: /v1/messages/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-6
        path:
          type: Exact
          value: /v1/completions
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-6
        path:
          type: Exact
          value: /v1/completions/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-6
        path:
          type: Exact
          value: /v1/responses
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-6
        path:
          type: Exact
          value: /v1/responses/
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-6
        path:
          type: Exact
          value: /v1/messages
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-6
        path:
          type: Exact
          value: /v1/messages/
      timeouts:
        request: 0s
    - backendRefs:
      - group: ""
        kind: Service
        name: chat
        port: 8000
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
          value: /research/chat
      timeouts:
        request: 0s
    - backendRefs:
      - group: ""
        kind: Service
        name: chat
        port: 8000
        weight: 1
      matches:
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/small
        path:
          type: PathPrefix
          value: /
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-0
        path:
          type: PathPrefix
          value: /
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-1
        path:
          type: PathPrefix
          value: /
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-2
        path:
          type: PathPrefix
          value: /
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-3
        path:
          type: PathPrefix
          value: /
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-4
        path:
          type: PathPrefix
          value: /
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-5
        path:
          type: PathPrefix
          value: /
      - headers:
        - name: x-gateway-model-name
          type: Exact
          value: publishers/research/models/adapter-6
        path:
          type: PathPrefix
          value: /
      timeouts:
        request: 0s
  status:
    parents: null
VirtualServices:
  refused:
  - '[rules[1].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[2].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[3].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[4].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[6].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[7].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[8].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[9].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[10].prefix: Forbidden: Istio puts a VirtualService''s "/" behind the other
    routes of a shared host only if it has no regex and matches no header, rules[11].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[12].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[13].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[14].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[15].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[16].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[17].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[18].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[19].prefix: Forbidden:
    Istio puts a VirtualService''s "/" behind the other routes of a shared host only
    if it has no regex and matches no header, rules[20].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[21].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[22].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[23].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[24].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[25].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[26].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[27].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[28].prefix: Forbidden: Istio puts
    a VirtualService''s "/" behind the other routes of a shared host only if it has
    no regex and matches no header, rules[29].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[30].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[31].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[32].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[33].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[34].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[35].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[36].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[37].prefix: Forbidden: Istio puts a VirtualService''s
    "/" behind the other routes of a shared host only if it has no regex and matches
    no header, rules[38].backends[0].kind: Forbidden: a VirtualService leads only
    to Services, rules[39].backends[0].kind: Forbidden: a VirtualService leads only
    to Services, rules[40].backends[0].kind: Forbidden: a VirtualService leads only
    to Services, rules[41].backends[0].kind: Forbidden: a VirtualService leads only
    to Services, rules[42].backends[0].kind: Forbidden: a VirtualService leads only
    to Services, rules[43].backends[0].kind: Forbidden: a VirtualService leads only
    to Services, rules[44].backends[0].kind: Forbidden: a VirtualService leads only
    to Services, rules[45].backends[0].kind: Forbidden: a VirtualService leads only
    to Services, rules[46].prefix: Forbidden: Istio puts a VirtualService''s "/" behind
    the other routes of a shared host only if it has no regex and matches no header,
    rules[47].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[48].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[49].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[50].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[51].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[52].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[53].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[54].backends[0].kind: Forbidden: a VirtualService leads only to Services,
    rules[55].prefix: Forbidden: Istio puts a VirtualService''s "/" behind the other
    routes of a shared host only if it has no regex and matches no header, rules[56].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[57].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[58].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[59].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[60].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[61].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[62].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[63].backends[0].kind:
    Forbidden: a VirtualService leads only to Services, rules[64].prefix: Forbidden:
    Istio puts a VirtualService''s "/" behind the other routes of a shared host only
    if it has no regex and matches no header, rules[65].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[66].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[67].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[68].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[69].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[70].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[71].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[72].backends[0].kind: Forbidden:
    a VirtualService leads only to Services, rules[73].prefix: Forbidden: Istio puts
    a VirtualService''s "/" behind the other routes of a shared host only if it has
    no regex and matches no header, rules[74].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[75].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[76].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[77].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[78].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[79].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[80].backends[0].kind: Forbidden: a VirtualService
    leads only to Services, rules[81].backends[0].kind: Forbidden: a VirtualService
    leads only to Services]'
