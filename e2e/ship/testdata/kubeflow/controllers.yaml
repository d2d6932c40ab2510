# The three controllers of a stock Kubeflow. Of the CRDs, only the one that an apply can trip over is here.
apiVersion: v1
kind: ServiceAccount
metadata: {name: notebook-controller-service-account, namespace: kubeflow}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: notebook-controller-role}
rules:
  - {apiGroups: [apps], resources: [statefulsets], verbs: ["*"]}
  - {apiGroups: [""], resources: [services], verbs: ["*"]}
  - {apiGroups: [networking.istio.io], resources: [virtualservices], verbs: ["*"]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [get, list, watch, create, patch]}
  - {apiGroups: [kubeflow.org], resources: [notebooks, notebooks/status, notebooks/finalizers], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: notebook-controller-kubeflow-notebooks-admin
  labels: {rbac.authorization.kubeflow.org/aggregate-to-kubeflow-admin: "true"}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.kubeflow.org/aggregate-to-kubeflow-notebooks-admin: "true"}}]}
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: notebook-controller-kubeflow-notebooks-edit
  labels:
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-edit: "true"
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-notebooks-admin: "true"
rules:
  - {apiGroups: [kubeflow.org], resources: [notebooks, notebooks/status], verbs: [get, list, watch, create, update, patch, delete, deletecollection]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: notebook-controller-kubeflow-notebooks-view
  labels: {rbac.authorization.kubeflow.org/aggregate-to-kubeflow-view: "true"}
rules:
  - {apiGroups: [kubeflow.org], resources: [notebooks, notebooks/status], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: notebook-controller-role-binding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: notebook-controller-role}
subjects: [{kind: ServiceAccount, name: notebook-controller-service-account, namespace: kubeflow}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: stock-notebooks, namespace: kubeflow}
data:
  USE_ISTIO: "true"
  ISTIO_GATEWAY: kubeflow/kubeflow-gateway
  ISTIO_HOST: "*"
  CLUSTER_DOMAIN: cluster.local
  ENABLE_CULLING: "false"
  CULL_IDLE_TIME: "1440"
  IDLENESS_CHECK_PERIOD: "1"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: notebook-controller-deployment, namespace: kubeflow}
spec:
  selector:
    matchLabels: &labels {app: notebook-controller, kustomize.component: notebook-controller}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: notebook-controller-service-account
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: manager
          image: example.test/stock:1
          command: [/manager]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          env:
            - {name: USE_ISTIO, valueFrom: {configMapKeyRef: {name: stock-notebooks, key: USE_ISTIO}}}
            - {name: ISTIO_GATEWAY, valueFrom: {configMapKeyRef: {name: stock-notebooks, key: ISTIO_GATEWAY}}}
            - {name: ISTIO_HOST, valueFrom: {configMapKeyRef: {name: stock-notebooks, key: ISTIO_HOST}}}
            - {name: CLUSTER_DOMAIN, valueFrom: {configMapKeyRef: {name: stock-notebooks, key: CLUSTER_DOMAIN}}}
            - {name: ENABLE_CULLING, valueFrom: {configMapKeyRef: {name: stock-notebooks, key: ENABLE_CULLING}}}
            - {name: CULL_IDLE_TIME, valueFrom: {configMapKeyRef: {name: stock-notebooks, key: CULL_IDLE_TIME}}}
            - {name: IDLENESS_CHECK_PERIOD, valueFrom: {configMapKeyRef: {name: stock-notebooks, key: IDLENESS_CHECK_PERIOD}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: tensorboard-controller-controller-manager, namespace: kubeflow}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tensorboard-controller-manager-role}
rules:
  - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, update]}
  - {apiGroups: [""], resources: [services], verbs: [get, list, watch, create, update]}
  - {apiGroups: [networking.istio.io], resources: [virtualservices], verbs: [get, list, watch, create, update]}
  - {apiGroups: [""], resources: [pods, persistentvolumeclaims], verbs: [get, list, watch]}
  - {apiGroups: [tensorboard.kubeflow.org], resources: [tensorboards], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [tensorboard.kubeflow.org], resources: [tensorboards/status], verbs: [get, update, patch]}
  - {apiGroups: [tensorboard.kubeflow.org], resources: [tensorboards/finalizers], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tensorboard-controller-manager-rolebinding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tensorboard-controller-manager-role}
subjects: [{kind: ServiceAccount, name: tensorboard-controller-controller-manager, namespace: kubeflow}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: stock-tensorboards, namespace: kubeflow}
data:
  RWO_PVC_SCHEDULING: "True"
  TENSORBOARD_IMAGE: tensorflow/tensorflow:2.5.1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tensorboard-controller-deployment, namespace: kubeflow}
spec:
  selector:
    matchLabels: &labels {app: tensorboard-controller, kustomize.component: tensorboard-controller, control-plane: controller-manager}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: tensorboard-controller-controller-manager
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: manager
          image: example.test/stock:1
          command: [/manager]
          securityContext: &restricted {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          args: ["--metrics-bind-address=127.0.0.1:8080"]
          envFrom: [{configMapRef: {name: stock-tensorboards}}]
          resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {cpu: 500m, memory: 128Mi}}
        - name: kube-rbac-proxy
          image: example.test/proxy:1
          securityContext: *restricted
          ports: [{name: https, containerPort: 8443}]
---
apiVersion: v1
kind: Service
metadata: {name: tensorboard-controller-controller-manager-metrics-service, namespace: kubeflow}
spec:
  selector: {app: tensorboard-controller, kustomize.component: tensorboard-controller, control-plane: controller-manager}
  ports: [{name: https, port: 8443, targetPort: https}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: pvcviewer-controller-manager, namespace: kubeflow}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: pvcviewer-role}
rules:
  - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, update]}
  - {apiGroups: [""], resources: [services], verbs: [get, list, watch, create, update]}
  - {apiGroups: [networking.istio.io], resources: [virtualservices], verbs: [get, list, watch, create, update]}
  - {apiGroups: [""], resources: [pods, persistentvolumeclaims], verbs: [get, list, watch]}
  - {apiGroups: [kubeflow.org], resources: [pvcviewers], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [kubeflow.org], resources: [pvcviewers/status], verbs: [get, update, patch]}
  - {apiGroups: [kubeflow.org], resources: [pvcviewers/finalizers], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: pvcviewer-manager-rolebinding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pvcviewer-role}
subjects: [{kind: ServiceAccount, name: pvcviewer-controller-manager, namespace: kubeflow}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: pvcviewer-leader-election-role, namespace: kubeflow}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: pvcviewer-leader-election-rolebinding, namespace: kubeflow}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pvcviewer-leader-election-role}
subjects: [{kind: ServiceAccount, name: pvcviewer-controller-manager, namespace: kubeflow}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pvcviewer-controller-manager, namespace: kubeflow}
spec:
  selector:
    matchLabels: &labels {app: pvcviewer, control-plane: controller-manager}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: pvcviewer-controller-manager
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: manager
          image: example.test/stock:1
          command: [/manager]
          securityContext: &restricted {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          args: ["--metrics-bind-address=127.0.0.1:8080", --leader-elect]
          resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {cpu: 500m, memory: 128Mi}}
          ports: [{name: webhook-server, containerPort: 9443}]
          volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs}]
        - name: kube-rbac-proxy
          image: example.test/proxy:1
          securityContext: *restricted
          ports: [{name: https, containerPort: 8443}]
      volumes: [{name: cert, secret: {secretName: webhook-server-cert}}]
---
apiVersion: v1
kind: Service
metadata: {name: pvcviewer-controller-manager-metrics-service, namespace: kubeflow}
spec:
  selector: {app: pvcviewer, control-plane: controller-manager}
  ports: [{name: https, port: 8443, targetPort: https}]
---
apiVersion: v1
kind: Service
metadata: {name: pvcviewer-webhook-service, namespace: kubeflow}
spec:
  selector: {app: pvcviewer, control-plane: controller-manager}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: pvcviewer-serving-cert, namespace: kubeflow}
spec:
  dnsNames: [pvcviewer-webhook-service.kubeflow.svc, pvcviewer-webhook-service.kubeflow.svc.cluster.local]
  issuerRef: {kind: Issuer, name: pvcviewer-selfsigned-issuer}
  secretName: webhook-server-cert
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pvcviewers.kubeflow.org}
spec:
  group: kubeflow.org
  names: {kind: PVCViewer, plural: pvcviewers}
  scope: Namespaced
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig: {service: {name: pvcviewer-webhook-service, namespace: kubeflow, path: /convert}}
