#!/usr/bin/env bash
# Tries the committed tree as a user would, outside the checkout: imported and installed from a
# git URL and from a module zip, and unpacked from the archive of "make dist".
set -euo pipefail

root=$(git rev-parse --show-toplevel)
module=github.com/vktensor/vktensor
version=v0.0.1
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT

# Other modules come from the local cache, so only ours is fetched afresh.
(cd "$root" && go mod download)
others=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
export GOMODCACHE=$work/modules GONOSUMDB='*' GOFLAGS='-mod=mod -trimpath'
export CGO_ENABLED=0 CC=false # as on a machine with no C compiler

git clone --quiet --bare "$root" "$work/repo.git"
git -C "$work/repo.git" tag --force $version HEAD
served=$work/proxy/$module/@v
mkdir -p "$served"
# As in any module's zip, a folder that is a module of its own is left out.
git -C "$work/repo.git" ls-tree -r --name-only HEAD | grep -v '^examples/embed/' | (cd "$work" && xargs -d '\n' git -C repo.git archive --format=zip --prefix="$module@$version/" -o "$served/$version.zip" HEAD)
git -C "$work/repo.git" show HEAD:go.mod >"$served/$version.mod"
echo "{\"Version\": \"$version\"}" >"$served/$version.info"
echo $version >"$served/list"

try() {
	echo "== from $1"
	mkdir "$work/$1"
	cd "$work/$1"
	cp "$root/tools/demo/main.go" .
	go mod init user 2>/dev/null
	go get "$module@$version" 2>/dev/null
	go run . | grep 'matmul.*agrees'
	GOBIN=$PWD go install "$module/tools/vkt@$version"
	./vkt devices
	chmod -R u+w "$GOMODCACHE"
	rm -rf "${GOMODCACHE:?}"/{,cache/download/}github.com/vktensor
}
(
	export GOPROXY=$others GONOPROXY=$module
	export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/repo.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module" GIT_ALLOW_PROTOCOL=file
	try git
)
(
	export GOPROXY=file://$work/proxy,$others
	try zip
)

echo "== from the archive"
tar -xzf "$root/dist/vktensor-$(go env GOOS)-$(go env GOARCH).tar.gz" -C "$work"
cd "$work"/vktensor-*/
./vkt bench --case 'matmul --a 2x9x17 --b 17x5'
