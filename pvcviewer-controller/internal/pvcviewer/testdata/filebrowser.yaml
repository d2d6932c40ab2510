containers:
  - name: pvcviewer
    image: filebrowser/filebrowser:v2.32.0
    ports: [{containerPort: 8080, protocol: TCP}]
    args: [--disable-exec]
    workingDir: /tmp
    env:
      - {name: FB_ADDRESS, value: 0.0.0.0}
      - {name: FB_PORT, value: "8080"}
      - {name: FB_DATABASE, value: /tmp/filebrowser.db}
      - {name: FB_NOAUTH, value: "true"}
      - {name: FB_BASEURL, value: /pvcviewers/team/data/}
      - {name: FB_BASE_URL, value: /pvcviewers/team/data/}
      - {name: FB_ROOT, value: /data}
    volumeMounts: [{name: viewer-volume, mountPath: /data}]
volumes: [{name: viewer-volume, persistentVolumeClaim: {claimName: data}}]
