apiVersion: kubeflow.org/v1beta1
kind: WorkspaceKind
metadata:
  name: jupyterlab
spec:
  spawner:
    displayName: JupyterLab
    description: Notebooks, terminals and files. Paused after a day without activity.
    icon:
      url: https://example.com/jupyterlab-icon.svg
    logo:
      url: https://example.com/jupyterlab-logo.svg
  podTemplate:
    ports:
      - id: jupyterlab
        protocol: HTTP
        defaultDisplayName: JupyterLab
    extraEnv:
      # JupyterLab serves under this base URL, so the gateway keeps the path.
      - name: NB_PREFIX
        value: '{{ httpPathPrefix "jupyterlab" }}'
    activityProbe:
      jupyter:
        lastActivity: true
        portId: jupyterlab
    volumeMounts:
      home: /home/jovyan
    extraVolumes:
      - name: shared-memory
        emptyDir:
          medium: Memory
    extraVolumeMounts:
      - name: shared-memory
        mountPath: /dev/shm
    securityContext:
      fsGroup: 100
      seccompProfile:
        type: RuntimeDefault
    containerSecurityContext:
      runAsNonRoot: true
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]
    probes:
      readinessProbe:
        tcpSocket:
          port: 8888
    options:
      imageConfig:
        spawner:
          default: standard
        values:
          - id: standard
            spawner:
              displayName: JupyterLab
            spec:
              # Name your own build of Kubeflow's image, which listens on 8888 and asks for no login.
              image: example.com/notebook-servers/jupyterlab:1
              ports:
                - id: jupyterlab
                  port: 8888
      podConfig:
        spawner:
          default: small
        values:
          - id: small
            spawner:
              displayName: 1 CPU, 2 GiB
            spec:
              resources:
                requests:
                  cpu: "1"
                  memory: 2Gi
  activityRules:
    - config:
        secondsSinceActive: 86400
        minRunningSeconds: 3600
      effect:
        pauseWorkspace: true
---
apiVersion: kubeflow.org/v1beta1
kind: Workspace
metadata:
  name: jupyterlab
spec:
  kind: jupyterlab
  podTemplate:
    # Without a home claim, files last only as long as the pod.
    volumes: {}
    options:
      imageConfig: standard
      podConfig: small
