# Has the Prometheus Operator scrape the controllers, and adds alerts and a Grafana dashboard. It goes with any
# overlay in config/overlays. Its objects are all in the namespace kubeflow, which a site without workspaces has too.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - scraper.yaml
  - service-monitors.yaml
  - rules.yaml
configMapGenerator:
  - name: kubeflow-routing-dashboard
    namespace: kubeflow
    files:
      - kubeflow-routing.json=dashboard.json
    options:
      disableNameSuffixHash: true
      # Grafana's sidecar loads the ConfigMaps with this label.
      labels: {grafana_dashboard: "1"}
patches:
  - target: {kind: Service, name: notebook-controller-controller-manager-metrics-service}
    patch: |
      - {op: add, path: /metadata/labels/routing.kubeflow.org~1metrics, value: notebook-controller}
  - target: {kind: Service, name: tensorboard-controller-controller-manager-metrics-service}
    patch: |
      - {op: add, path: /metadata/labels/routing.kubeflow.org~1metrics, value: tensorboard-controller}
  - target: {kind: Service, name: pvcviewer-controller-manager-metrics-service}
    patch: |
      - {op: add, path: /metadata/labels/routing.kubeflow.org~1metrics, value: pvcviewer-controller}
  - target: {kind: Service, name: workspaces-controller-manager-metrics-service}
    patch: |
      - {op: add, path: /metadata/labels/routing.kubeflow.org~1metrics, value: workspaces-controller}
# The overlay standalone gives these two namespaces of their own.
replacements:
  - source: {kind: Deployment, name: notebook-controller-deployment, fieldPath: metadata.namespace}
    targets:
      - select: {kind: ServiceMonitor, name: notebook-controller}
        fieldPaths: [spec.namespaceSelector.matchNames.0]
  - source: {kind: Deployment, name: tensorboard-controller-deployment, fieldPath: metadata.namespace}
    targets:
      - select: {kind: ServiceMonitor, name: tensorboard-controller}
        fieldPaths: [spec.namespaceSelector.matchNames.0]
