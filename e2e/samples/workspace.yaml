apiVersion: kubeflow.org/v1beta1
kind: WorkspaceKind
metadata:
  name: jupyterlab
spec:
  spawner:
    displayName: JupyterLab
    description: Notebooks, terminals and files.
    icon: {url: https://example.com/icon.svg}
    logo: {url: https://example.com/logo.svg}
  podTemplate:
    ports:
      - {id: jupyterlab, protocol: HTTP, defaultDisplayName: JupyterLab}
    extraEnv:
      - name: NB_PREFIX
        value: '{{ httpPathPrefix "jupyterlab" }}'
    volumeMounts:
      home: /home/jovyan
    options:
      imageConfig:
        spawner: {default: standard}
        values:
          - id: standard
            spawner: {displayName: JupyterLab}
            spec:
              # The demo's stand-in node pulls nothing. On a real cluster, name one of Kubeflow's images.
              image: jupyterlab
              ports:
                - {id: jupyterlab, port: 8888}
      podConfig:
        spawner: {default: small}
        values:
          - id: small
            spawner: {displayName: Small}
            spec: {}
---
# The sample Notebook has this name too, and the two do not get in each other's way.
apiVersion: kubeflow.org/v1beta1
kind: Workspace
metadata:
  name: lab
  namespace: default
spec:
  kind: jupyterlab
  podTemplate:
    volumes: {}
    options: {imageConfig: standard, podConfig: small}
