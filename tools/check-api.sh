#!/usr/bin/env bash
# Fails if a public package has changed incompatibly since the latest release, unless the first section
# of CHANGELOG.md names what changed, in backquotes: `ops.Gather`, or `expr.Value.Gather`.
#
#   check-api.sh                  compare the working tree with the latest release
#   check-api.sh --record COMMIT  store that commit's API, in place of the release's before it
#
# The API is stored, so that the check needs neither git history nor the release's
# dependencies. Record it again after changing apidiff's version.
set -euo pipefail
cd "$(dirname "$0")/.."

module=github.com/vktensor/vktensor
public=(./tensor/... ./reference/... ./engine/... ./ops/... ./expr/...)
releases=$PWD/tests/testdata/releases
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
GOBIN=$work go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5

if [ "${1:-}" = --record ]; then
	rm -rf "$releases"/*/api
	git archive --prefix=tree/ "$2" | tar -x -C "$work"
	cd "$work/tree"
	for package in $(go list "${public[@]}"); do
		file=$releases/$2/api/${package#"$module"/}.export
		mkdir -p "$(dirname "$file")"
		GOFLAGS=-trimpath "$work/apidiff" -w "$file" "$package"
	done
	exit
fi

api=$(echo "$releases"/*/api)
release=$(basename "$(dirname "$api")")
unreleased=$(awk '/^## /{ sections++ } sections == 1' CHANGELOG.md)
packages=$(cd "$api" && find . -name '*.export' | sed 's/\.export$//' | sort)
status=0
for package in $packages; do
	# apidiff succeeds whatever it finds. A line of it starts "- Name:" or "- (*Type).Method:".
	changes=$("$work/apidiff" -incompatible "$api/$package.export" "$package")
	while IFS= read -r change; do
		name=${change#- }
		name=${package##*/}.$(tr -d '(*)' <<<"${name%%[:,]*}")
		if [ -n "$change" ] && [[ $unreleased != *"\`$name\`"* ]]; then
			printf '%s breaks programs written against release %s, and CHANGELOG.md does not name it:\n%s\n' "$name" "$release" "$change" >&2
			status=1
		fi
	done <<<"$changes"
done
echo "compared $(wc -w <<<"$packages") packages with release $release"
exit $status
