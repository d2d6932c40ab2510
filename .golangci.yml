version: "2"
run:
  timeout: 20m
  build-tags:
    - authorino
    - browser
    - istio
    - kueue
    - node
    - recipes
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - forcetypeassert
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    modernize:
      disable:
        - omitzero # controller-gen reads omitempty as "optional"
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/kubeflowrouting/kubeflow-routing
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
