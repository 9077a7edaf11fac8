#!/usr/bin/env bash
# Fails if a public package has changed incompatibly since any release in tests/testdata/releases.
#
#   check-api.sh                  compare the working tree with each release
#   check-api.sh --record COMMIT  store that commit's API as a release's
#
# The APIs are stored, so that the check needs neither git history nor an old release's
# dependencies. Record them again after changing apidiff's version.
set -euo pipefail
cd "$(dirname "$0")/.."

module=github.com/vktensor/vktensor
public=(./tensor/... ./reference/... ./engine/... ./ops/... ./expr/...)
releases=$PWD/tests/testdata/releases
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
GOBIN=$work go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5

if [ "${1:-}" = --record ]; then
	git archive --prefix=tree/ "$2" | tar -x -C "$work"
	cd "$work/tree"
	for package in $(go list "${public[@]}"); do
		file=$releases/$2/api/${package#"$module"/}.export
		mkdir -p "$(dirname "$file")"
		GOFLAGS=-trimpath "$work/apidiff" -w "$file" "$package"
	done
	exit
fi

status=0
for release in "$releases"/*; do
	packages=$(cd "$release/api" && find . -name '*.export' | sed 's/\.export$//' | sort)
	for package in $packages; do
		# apidiff succeeds whatever it finds.
		changes=$("$work/apidiff" -incompatible "$release/api/$package.export" "$package")
		if [ -n "$changes" ]; then
			printf '%s breaks programs written against release %s:\n%s\n' "$package" "${release##*/}" "$changes" >&2
			status=1
		fi
	done
	echo "compared $(wc -w <<<"$packages") packages with release ${release##*/}"
done
exit $status
