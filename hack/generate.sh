#!/bin/sh
# Usage: generate.sh CONTROLLER_GEN MODULE
set -eu
generator=$1
cd "$2"

# Descriptions are left out where they would make a CRD too large for `kubectl apply`.
case $2 in
notebook-controller | pvcviewer-controller) descriptions=maxDescLen=0, ;;
*) descriptions= ;;
esac

# A binding's roleRef cannot change, so the role keeps the name that Kubeflow's binding refers to.
case $2 in
notebook-controller) role=notebook-controller-role ;;
tensorboard-controller) role=tensorboard-controller-manager-role ;;
pvcviewer-controller) role=pvcviewer-role ;;
workspaces-controller) role=workspaces-manager-role ;;
esac

"$generator" object "crd:${descriptions}generateEmbeddedObjectMeta=true" webhook paths=./... \
	output:crd:dir=config/crd/bases output:webhook:dir=config/base
"$generator" "rbac:roleName=$role" paths=./... paths=github.com/kubeflowrouting/kubeflow-routing/internal/expose \
	output:rbac:dir=config/base
go -C ../internal run ./cmd/fitcrd "$PWD"/config/crd/bases/*.yaml
