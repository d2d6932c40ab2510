# What kubectl routing takeover starts from.
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: kubeflow, name: notebook-controller-deployment}
spec:
  replicas: 0
  selector: {matchLabels: &labels {app: notebook-controller, kustomize.component: notebook-controller}}
  template:
    metadata: {labels: *labels}
    spec: {containers: [{name: manager, image: stock, env: [{name: USE_ISTIO, value: "true"}]}]}
