# The programs that `make demo`, `make test` and `make lint` run. The Makefile installs them into .tools/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - etcd=3.4.16
  - kubernetes-server=1.34.3
  - kubernetes-client=1.34.3
  - traefik=3.7.1
  - python=3.12
  - jupyterlab=4.6.4
  - tensorboard=2.20.0
  - setuptools=80 # TensorBoard imports pkg_resources, which later releases dropped
  - kustomize=5.8.1
  - golangci-lint=2.12.2
