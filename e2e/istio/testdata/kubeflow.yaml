# A stand-in for the mesh of a stock Kubeflow installation. These are not its manifests. The login at the
# ingress is left out: a test's request arrives with the header that the login would set.
{apiVersion: v1, kind: Namespace, metadata: {name: kubeflow, labels: {istio-injection: enabled}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: kubeflow, name: default}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: kubeflow-workspaces, labels: {istio-injection: enabled}}}
---
{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {namespace: istio-system, name: global-deny-all}, spec: {}}
---
# A sidecar knows only these Services. It calls any other in plain text, without its identity.
apiVersion: networking.istio.io/v1
kind: Sidecar
metadata: {namespace: istio-system, name: limit-egress}
spec:
  egress: [{hosts: [./*, istio-system/*, kubeflow/*]}]
---
apiVersion: networking.istio.io/v1
kind: Sidecar
metadata: {namespace: kubeflow, name: culler-egress}
spec:
  workloadSelector: {labels: {app: notebook-controller}}
  egress: [{hosts: ["*/*"]}]
---
# The ingress checks the login's token, and passes it on. Without inline keys, istiod would fetch the issuer's.
apiVersion: security.istio.io/v1
kind: RequestAuthentication
metadata: {namespace: istio-system, name: login}
spec:
  selector: {matchLabels: {istio: ingressgateway}}
  jwtRules:
    - issuer: https://login.example.test
      forwardOriginalToken: true
      outputClaimToHeaders: [{header: kubeflow-userid, claim: email}, {header: kubeflow-groups, claim: groups}]
      jwks: '{"keys": [{"kty": "oct", "kid": "unused", "alg": "HS256", "k": "bm8gdGVzdCBzaWducyBhIHRva2VuIHdpdGggdGhpcyBrZXk"}]}'
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {namespace: kubeflow, name: kubeflow-gateway}
spec:
  selector: {istio: ingressgateway}
  servers: [{port: {number: 80, name: http, protocol: HTTP}, hosts: ["*"]}]
---
# The dashboard takes every path that nothing else does. The same pod plays Dex.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {namespace: kubeflow, name: dashboard}
spec:
  gateways: [kubeflow/kubeflow-gateway]
  hosts: ["*"]
  http: [{match: [{uri: {prefix: /}}], route: [{destination: {host: dashboard.kubeflow.svc.cluster.local, port: {number: 80}}}]}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {namespace: kubeflow, name: dex}
spec:
  gateways: [kubeflow/kubeflow-gateway]
  hosts: ["*"]
  http: [{match: [{uri: {prefix: /dex/}}], route: [{destination: {host: dashboard.kubeflow.svc.cluster.local, port: {number: 5556}}}]}]
---
apiVersion: v1
kind: Service
metadata: {namespace: kubeflow, name: dashboard}
spec:
  selector: {app: dashboard}
  ports: [{name: http, port: 80, targetPort: 8082}, {name: http-dex, port: 5556}]
---
apiVersion: v1
kind: Pod
metadata: {namespace: kubeflow, name: dashboard, labels: {app: dashboard}}
spec: {containers: [{name: dashboard, image: example.test/dashboard:1}]}
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {namespace: kubeflow, name: dashboard}
spec:
  selector: {matchLabels: {app: dashboard}}
  rules: [{from: [{source: {principals: [cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account]}}]}]
---
# What a profile's owner may write. Istio's objects are only readable. The Gateway API's, EndpointSlices and
# statuses are not among it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tenant}
rules:
  - apiGroups: ["", apps, autoscaling, batch, policy, networking.k8s.io, rbac.authorization.k8s.io, kubeflow.org, tensorboard.kubeflow.org]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
    resources: [pods, configmaps, endpoints, persistentvolumeclaims, replicationcontrollers, secrets, serviceaccounts, services,
      daemonsets, deployments, replicasets, statefulsets, horizontalpodautoscalers, cronjobs, jobs, poddisruptionbudgets,
      ingresses, networkpolicies, roles, rolebindings, notebooks, tensorboards, pvcviewers, workspaces]
  - apiGroups: [networking.istio.io, security.istio.io]
    verbs: [get, list, watch]
    resources: ["*"]
---
apiVersion: kubeflow.org/v1beta1
kind: WorkspaceKind
metadata: {name: jupyter}
spec:
  spawner: {displayName: Jupyter, description: Jupyter, icon: {url: "https://example.test/a"}, logo: {url: "https://example.test/a"}}
  podTemplate:
    ports: [{id: web, protocol: HTTP, defaultDisplayName: Web}]
    volumeMounts: {home: /home/jovyan}
    activityProbe: {probeIntervalSeconds: 2, minProbeIntervalSeconds: 2, jupyter: {lastActivity: true, portId: web}}
    options:
      imageConfig:
        spawner: {default: standard}
        values: [{id: standard, spawner: {displayName: Jupyter}, spec: {image: example.test/server:1, ports: [{id: web, port: 8888}]}}]
      podConfig:
        spawner: {default: small}
        values: [{id: small, spawner: {displayName: Small}, spec: {}}]
