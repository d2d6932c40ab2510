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

# The role takes the name that its binding refers to. That is Kubeflow's name, since a roleRef cannot change.
role=$(sed -n '/^roleRef:/,/^[a-z]/s/^  name: //p' config/manager/role-binding.yaml)

"$generator" object "crd:${descriptions}generateEmbeddedObjectMeta=true" webhook paths=./... \
	output:crd:dir=config/crd/bases output:webhook:dir=config/base
"$generator" "rbac:roleName=$role" paths=./... paths=github.com/kubeflowrouting/kubeflow-routing/internal/expose \
	output:rbac:dir=config/base
go -C ../internal run ./cmd/fitcrd "$PWD"/config/crd/bases/*.yaml
