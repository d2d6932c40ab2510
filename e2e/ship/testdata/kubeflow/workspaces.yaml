# Kubeflow's workspaces controller, which a site installs on top.
apiVersion: v1
kind: Namespace
metadata:
  name: kubeflow-workspaces
  labels: {istio-injection: enabled, pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: workspaces-controller, namespace: kubeflow-workspaces}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: workspaces-manager-role}
rules:
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [""], resources: [services, serviceaccounts], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [networking.istio.io], resources: [virtualservices], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [bind]}
  - {apiGroups: [""], resources: [pods, events, namespaces, configmaps], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [create]}
  - {apiGroups: [kubeflow.org], resources: [workspaces, workspacekinds], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [kubeflow.org], resources: [workspaces/status, workspacekinds/status], verbs: [get, update, patch]}
  - {apiGroups: [kubeflow.org], resources: [workspaces/finalizers, workspacekinds/finalizers], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: workspaces-manager-rolebinding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: workspaces-manager-role}
subjects: [{kind: ServiceAccount, name: workspaces-controller, namespace: kubeflow-workspaces}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: workspaces-leader-election-role, namespace: kubeflow-workspaces}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: workspaces-leader-election-rolebinding, namespace: kubeflow-workspaces}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: workspaces-leader-election-role}
subjects: [{kind: ServiceAccount, name: workspaces-controller, namespace: kubeflow-workspaces}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubeflow-workspaces-admin
  labels:
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-admin: "true"
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-admin: "true"}}]}
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubeflow-workspaces-edit
  labels:
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-edit: "true"
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-admin: "true"
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-edit: "true"}}]}
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubeflow-workspaces-view
  labels:
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-view: "true"
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-edit: "true"
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-view: "true"}}]}
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aggregate-to-kubeflow-workspaces-admin
  labels: {rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-admin: "true"}
rules:
  - {apiGroups: [kubeflow.org], resources: [workspacekinds, workspacekinds/status], verbs: [get, list, watch, create, update, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aggregate-to-kubeflow-workspaces-edit
  labels: {rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-edit: "true"}
rules:
  - {apiGroups: [kubeflow.org], resources: [workspaces, workspaces/status], verbs: [create, update, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aggregate-to-kubeflow-workspaces-view
  labels: {rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-view: "true"}
rules:
  - {apiGroups: [kubeflow.org], resources: [workspaces, workspaces/status], verbs: [get, list, watch]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: stock-workspaces, namespace: kubeflow-workspaces}
data:
  USE_ISTIO: "true"
  ISTIO_GATEWAY: kubeflow/kubeflow-gateway
  ISTIO_HOST: "*"
  CLUSTER_DOMAIN: cluster.local
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: workspaces-controller, namespace: kubeflow-workspaces}
spec:
  selector:
    matchLabels: &labels {app: workspaces-controller, app.kubernetes.io/name: workspaces-controller, app.kubernetes.io/component: controller-manager, app.kubernetes.io/part-of: kubeflow-workspaces}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: workspaces-controller
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: manager
          image: example.test/stock:1
          command: [/manager]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          args: [--leader-elect, --metrics-bind-address=0]
          env:
            - {name: USE_ISTIO, valueFrom: {configMapKeyRef: {name: stock-workspaces, key: USE_ISTIO}}}
            - {name: ISTIO_GATEWAY, valueFrom: {configMapKeyRef: {name: stock-workspaces, key: ISTIO_GATEWAY}}}
            - {name: ISTIO_HOST, valueFrom: {configMapKeyRef: {name: stock-workspaces, key: ISTIO_HOST}}}
            - {name: CLUSTER_DOMAIN, valueFrom: {configMapKeyRef: {name: stock-workspaces, key: CLUSTER_DOMAIN}}}
          resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {cpu: 500m, memory: 128Mi}}
          ports: [{name: http, containerPort: 8081}, {name: https-webhook, containerPort: 9443}]
          readinessProbe: {httpGet: {path: /readyz, port: http}}
          volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs}]
      volumes: [{name: cert, secret: {secretName: webhook-server-cert}}]
---
apiVersion: v1
kind: Service
metadata: {name: workspaces-webhook-service, namespace: kubeflow-workspaces}
spec:
  selector: {app: workspaces-controller, app.kubernetes.io/name: workspaces-controller, app.kubernetes.io/component: controller-manager, app.kubernetes.io/part-of: kubeflow-workspaces}
  ports: [{name: https-webhook, port: 443, targetPort: https-webhook}]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: workspaces-serving-cert, namespace: kubeflow-workspaces}
spec:
  dnsNames: [workspaces-webhook-service.kubeflow-workspaces.svc, workspaces-webhook-service.kubeflow-workspaces.svc.cluster.local]
  issuerRef: {kind: Issuer, name: workspaces-selfsigned-issuer}
  secretName: webhook-server-cert
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: default-deny-ingress, namespace: kubeflow-workspaces}
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: workspaces-controller, namespace: kubeflow-workspaces}
spec:
  podSelector:
    matchLabels: {app: workspaces-controller, app.kubernetes.io/name: workspaces-controller, app.kubernetes.io/component: controller-manager, app.kubernetes.io/part-of: kubeflow-workspaces}
  ingress: [{ports: [{port: https-webhook}]}]
