apiVersion: v1
kind: Namespace
metadata:
  name: notebook-controller-system
