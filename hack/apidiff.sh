#!/bin/sh
# Usage: apidiff.sh APIDIFF COMMIT
# Lists how routing's API differs from the commit's, and fails if a change would break an importer.
set -eu
apidiff=$1
base=$(git rev-parse --verify --quiet "$2^{commit}") || { echo "BASE is \"$2\": it takes a commit, branch or tag." >&2; exit 2; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A dependency's types can differ between its versions. So a workspace gives each side the higher of the
# two requirements, which is what an importer has after upgrading.
record() (
	work=$scratch/$1.work
	mkdir -p "$work/other"
	cp "$3/go.mod" "$3/go.sum" "$work/other"
	GOWORK=off go -C "$work/other" mod edit -module other
	GOWORK=$work/go.work go -C "$work" work init "$2" ./other
	cd "$2"
	module=$(GOWORK=off go list -m)
	GOWORK=$work/go.work "$apidiff" -m -w "$scratch/$1" "$module"
)

git archive --output "$scratch/base.tar" "$base" routing
tar -x -f "$scratch/base.tar" -C "$scratch"
record old "$scratch/routing" "$PWD/routing"
record new "$PWD/routing" "$scratch/routing"

"$apidiff" -m "$scratch/old" "$scratch/new"
# apidiff exits with 0 whatever it finds.
breaks=$("$apidiff" -m -incompatible "$scratch/old" "$scratch/new" 2>/dev/null)
test -z "$breaks" || { echo "routing breaks the API that it had at $2." >&2; exit 1; }
echo "routing keeps the API that it had at $2."
