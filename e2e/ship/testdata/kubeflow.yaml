# A stand-in for the parts of Kubeflow's installation that an apply can trip over. These are not its manifests.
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
      containers:
        - name: manager
          image: example.test/stock:1
          command: [/manager]
          securityContext: {runAsUser: 1000}
          env:
            - {name: USE_ISTIO, valueFrom: {configMapKeyRef: {name: stock-config, key: USE_ISTIO}}}
            - {name: ISTIO_GATEWAY, valueFrom: {configMapKeyRef: {name: stock-config, key: ISTIO_GATEWAY}}}
            - {name: ISTIO_HOST, valueFrom: {configMapKeyRef: {name: stock-config, key: ISTIO_HOST}}}
            - {name: CLUSTER_DOMAIN, valueFrom: {configMapKeyRef: {name: stock-config, key: CLUSTER_DOMAIN}}}
            - {name: ENABLE_CULLING, valueFrom: {configMapKeyRef: {name: stock-config, key: ENABLE_CULLING}}}
            - {name: CULL_IDLE_TIME, valueFrom: {configMapKeyRef: {name: stock-config, key: CULL_IDLE_TIME}}}
            - {name: IDLENESS_CHECK_PERIOD, valueFrom: {configMapKeyRef: {name: stock-config, key: IDLENESS_CHECK_PERIOD}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: notebook-controller-role-binding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: notebook-controller-role}
subjects: [{kind: ServiceAccount, name: notebook-controller-service-account, namespace: kubeflow}]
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
      containers:
        - name: manager
          image: example.test/stock:1
          command: [/manager]
          args: ["--metrics-bind-address=127.0.0.1:8080"]
          envFrom: [{configMapRef: {name: stock-config}}]
          resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {cpu: 500m, memory: 128Mi}}
        - name: kube-rbac-proxy
          image: example.test/proxy:1
          ports: [{name: https, containerPort: 8443}]
---
apiVersion: v1
kind: Service
metadata: {name: tensorboard-controller-controller-manager-metrics-service, namespace: kubeflow}
spec:
  selector: {app: tensorboard-controller, kustomize.component: tensorboard-controller, control-plane: controller-manager}
  ports: [{name: https, port: 8443, targetPort: https}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tensorboard-controller-manager-rolebinding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tensorboard-controller-manager-role}
subjects: [{kind: ServiceAccount, name: tensorboard-controller-controller-manager, namespace: kubeflow}]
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
      containers:
        - name: manager
          image: example.test/stock:1
          command: [/manager]
          args: ["--metrics-bind-address=127.0.0.1:8080", --leader-elect]
          resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {cpu: 500m, memory: 128Mi}}
          ports: [{name: webhook-server, containerPort: 9443}]
          volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs}]
        - name: kube-rbac-proxy
          image: example.test/proxy:1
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
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: pvcviewer-manager-rolebinding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pvcviewer-role}
subjects: [{kind: ServiceAccount, name: pvcviewer-controller-manager, namespace: kubeflow}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: workspaces-controller, namespace: kubeflow-workspaces}
spec:
  selector:
    matchLabels: &labels {stock: unlike-ours}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: workspaces-controller
      containers:
        - name: manager
          image: example.test/stock:1
          command: [/manager]
          args: [--leader-elect, --metrics-bind-address=0]
          ports: [{name: webhook-server, containerPort: 9443}]
          volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs}]
      volumes: [{name: cert, secret: {secretName: webhook-server-cert}}]
---
apiVersion: v1
kind: Service
metadata: {name: workspaces-webhook-service, namespace: kubeflow-workspaces}
spec:
  selector: {stock: unlike-ours}
  ports: [{port: 443, targetPort: 9443}]
---
# The PVCViewer's CRD, under another group so that the cluster's own stays as it is.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pvcviewers.example.test}
spec:
  group: example.test
  names: {kind: PVCViewer, plural: pvcviewers}
  scope: Namespaced
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig: {url: "https://127.0.0.1:9443/convert"}
