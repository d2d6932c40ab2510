apiVersion: kubeflow.org/v1beta1
kind: Workspace
metadata: {namespace: NAMESPACE, name: NAME}
spec:
  kind: jupyterlab
  podTemplate:
    volumes: {home: data}
    options: {imageConfig: standard, podConfig: small}
