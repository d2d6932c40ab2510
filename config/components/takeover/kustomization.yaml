# Keeps what an apply over Kubeflow's objects cannot change, or must not. It goes on any mode's overlay,
# and stays for as long as the Deployments do.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - workspaces-namespace.yaml
patches:
  - target: {kind: Deployment, name: workspaces-controller}
    path: workspaces-deployment.yaml
  - target: {kind: Service, name: workspaces-webhook-service}
    patch: |
      - {op: add, path: /spec/selector/app.kubernetes.io~1component, value: controller-manager}
      - {op: add, path: /spec/selector/app.kubernetes.io~1name, value: workspaces-controller}
      - {op: add, path: /spec/selector/app.kubernetes.io~1part-of, value: kubeflow-workspaces}
  # After any change to a Certificate, cert-manager issues a new one and has the API server trust only
  # that. A pod that still serves the old one would be cut off.
  - target: {kind: Certificate, name: workspaces-serving-cert}
    patch: |
      - {op: replace, path: /spec/secretName, value: webhook-server-cert}
      - {op: add, path: /spec/dnsNames/-, value: workspaces-webhook-service.kubeflow-workspaces.svc.cluster.local}
  - target: {kind: Certificate, name: pvcviewer-serving-cert}
    patch: |
      - {op: add, path: /spec/dnsNames/-, value: pvcviewer-webhook-service.kubeflow.svc.cluster.local}
  - target: {kind: CustomResourceDefinition, name: pvcviewers.kubeflow.org}
    path: pvcviewer-conversion.yaml
