#!/bin/sh
# Usage: fuzz.sh FUZZTIME MODULE...
# go test fuzzes one function at a time. FUZZFLAGS holds more of its flags, such as "-parallel 1".
# Minimizing is capped, or one new input would take up to a minute of the run.
set -eu
fuzztime=$1
shift

failed=
for file in $(find "$@" -name '*_test.go' | sort); do
	for name in $(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p' "$file"); do
		package=$(dirname "$file")
		echo "== fuzz $package $name"
		# shellcheck disable=SC2086 # the flags are several words
		go -C "$package" test -run '^$' -fuzz "^$name\$" -fuzztime "$fuzztime" -fuzzminimizetime 100x ${FUZZFLAGS:-} . || failed="$failed $name"
	done
done
test -z "$failed" || { echo "Fuzzing failed in:$failed"; exit 1; }
