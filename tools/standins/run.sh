#!/usr/bin/env bash
# Runs a program on a stand-in for another platform or GPU, after fetching that if need be. It suits "go test -exec".
#
#   run.sh STAND-IN PROGRAM ARGUMENT...
#
#   wine, arm64          a Windows or an arm64 program, on lavapipe, without the validation layer
#   subgroups-N          lavapipe with subgroups of 4 or 16
#   minimum-limits       lavapipe as a small integrated GPU
#   amd-CHIP, intel-CHIP Mesa's real compiler for navi21, navi31, tgl, dg2, mtl, lnl and others; nothing runs
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
. "$here/../common.sh"
standin=$1
shift

fetch() { bash "$here/fetch.sh" "$1"; }
on_lavapipe() { exec bash "$here/../on-driver.sh" lavapipe "$@"; }

# on_shim SHIM DRIVER COMMAND... runs Mesa's driver with a kernel driver that does nothing.
on_shim() {
	local manifest
	manifest=$(echo "$tools/mesa/usr/share/vulkan/icd.d/$2"_icd*.json)
	export LD_LIBRARY_PATH=$tools/mesa/usr/lib/x86_64-linux-gnu
	on_lavapipe env LD_PRELOAD="$1" VK_{DRIVER_FILES,ICD_FILENAMES}="$manifest" "${@:3}"
}

case $standin in
wine)
	fetch wine
	VK_DRIVER_FILES=$(bash "$here/../setup.sh" --path lavapipe)
	export VK_DRIVER_FILES VKT_VALIDATE=0 WINEPREFIX=$tools/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
	# Wine's server must not outlive the display, so two of these cannot run at once.
	exec xvfb-run -a bash -c 'trap "wineserver --kill; wineserver --wait" EXIT; wine "$@"' wine "$@"
	;;
arm64)
	fetch arm64
	root=$tools/arm64
	export VK_DRIVER_FILES=$root/driver.json VKT_VALIDATE=0
	exec qemu-aarch64 -cpu cortex-a72 -L "$root" -E "LD_LIBRARY_PATH=$root/usr/lib/aarch64-linux-gnu:$root/lib/aarch64-linux-gnu" "$@"
	;;
subgroups-*)
	export VKT_SUBGROUP=${standin#subgroups-}
	on_lavapipe env LP_NATIVE_VECTOR_WIDTH=$((32 * VKT_SUBGROUP)) "$@"
	;;
minimum-limits)
	fetch minimum-limits
	export STORAGE_BUFFERS=${STORAGE_BUFFERS:-6} # the kernels' need; Vulkan's minimum is 4
	on_lavapipe env WRAPPED_ICD=libvulkan_lvp.so VK_{DRIVER_FILES,ICD_FILENAMES}="$tools/minimum-limits/driver.json" "$@"
	;;
amd-*)
	fetch amd
	on_shim libamdgpu_noop_drm_shim.so radeon AMDGPU_GPU_ID="${standin#amd-}" "$@"
	;;
intel-*)
	fetch intel
	on_shim "$tools/intel/shim.so" intel INTEL_STUB_GPU_PLATFORM="${standin#intel-}" "$@"
	;;
*) die "unknown stand-in: $standin" ;;
esac
