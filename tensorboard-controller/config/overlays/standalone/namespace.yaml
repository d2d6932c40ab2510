apiVersion: v1
kind: Namespace
metadata:
  name: tensorboard-controller-system
