apiVersion: kubeflow.org/v1beta1
kind: WorkspaceKind
metadata:
  name: code-server
spec:
  spawner:
    displayName: code-server
    description: VS Code in the browser.
    icon:
      url: https://example.com/code-server-icon.svg
    logo:
      url: https://example.com/code-server-logo.svg
  podTemplate:
    ports:
      - id: code-server
        protocol: HTTP
        defaultDisplayName: code-server
        httpProxy:
          # code-server has no base URL, and its links are relative.
          removePathPrefix: true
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
              displayName: code-server
            spec:
              # Name your own build of Kubeflow's image, which listens on 8888 and asks for no login.
              image: example.com/notebook-servers/code-server:1
              ports:
                - id: code-server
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
---
apiVersion: kubeflow.org/v1beta1
kind: Workspace
metadata:
  name: code-server
spec:
  kind: code-server
  podTemplate:
    # Without a home claim, files last only as long as the pod.
    volumes: {}
    options:
      imageConfig: standard
      podConfig: small
