#!/bin/sh
# Usage: apidiff.sh APIDIFF COMMIT
# Lists how routing's API differs from the commit's, and fails if a change would break an importer.
set -eu
apidiff=$1
base=$(git rev-parse --verify --quiet "$2^{commit}") || { echo "BASE is \"$2\": it takes a commit, branch or tag." >&2; exit 2; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

record() { (cd "$1" && "$apidiff" -m -w "$2" "$(go list -m)"); }

git archive --output "$scratch/base.tar" "$base" routing
tar -x -f "$scratch/base.tar" -C "$scratch"
record "$scratch/routing" "$scratch/old"
record routing "$scratch/new"

"$apidiff" -m "$scratch/old" "$scratch/new"
# apidiff exits with 0 whatever it finds.
breaks=$("$apidiff" -m -incompatible "$scratch/old" "$scratch/new" 2>/dev/null)
test -z "$breaks" || { echo "routing breaks the API that it had at $2." >&2; exit 1; }
echo "routing keeps the API that it had at $2."
