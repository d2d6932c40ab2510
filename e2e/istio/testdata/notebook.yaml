apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {namespace: NAME, name: lab}
spec: {template: {spec: {serviceAccountName: default-editor, containers: [{name: lab, image: example.test/server:1}]}}}
