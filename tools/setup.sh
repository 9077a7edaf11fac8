#!/usr/bin/env bash
# Fetches what the make targets need, if it is missing, and says so. Debian's packages are
# installed system-wide; the rest goes under $VKT_TOOLS.
#
#   setup.sh NEED...      driver, lavapipe, lavapipe26, swiftshader, layers, glslang, headers, lint, zip, spirv-cross or micromamba
#   setup.sh --path NEED  where it is: a driver's or layer's JSON file, or a tool's folder
set -euo pipefail

. "$(dirname "$0")/common.sh"

get_micromamba="install it as https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html describes
(it is one file, to put on the PATH; Homebrew: brew install micromamba), and run this again"

first_of() {
	local file
	for file in "$@"; do
		if [ -e "$file" ]; then echo "$file"; return; fi
	done
}

path_of() {
	case $1 in
	driver) first_of {/usr/share,/usr/local/share,/etc}/vulkan/icd.d/*.json ;;
	lavapipe) first_of /usr/share/vulkan/icd.d/lvp_icd.{"$(uname -m)".json,json} ;;
	lavapipe26) first_of "$tools"/lavapipe26/share/vulkan/icd.d/lvp_icd*.json ;;
	swiftshader) first_of "${VKT_SWIFTSHADER:-}" {"$tools/swiftshader",/usr/lib/chromium,/opt/google/chrome}/vk_swiftshader_icd.json ;;
	layers) first_of {"$tools/layers",/usr}/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json ;;
	glslang | headers | lint) echo "$tools/$1" ;;
	*) die "unknown need: $1" ;;
	esac
}

has_library() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null | grep -F "$1 (" >/dev/null; }

need_loader() {
	has_library libvulkan.so.1 || apt_install "the Vulkan loader" libvulkan1
}

need_lavapipe() {
	[ -n "$(path_of lavapipe)" ] || apt_install "Mesa's lavapipe (Fedora: mesa-vulkan-drivers; Arch: vulkan-swrast)" mesa-vulkan-drivers
}

# Off Linux there is nothing to install from here, and a program that finds no driver says how to get one.
need_driver() {
	if [ "$(uname)" != Linux ]; then return; fi
	need_loader
	if [ -z "${VK_DRIVER_FILES:-}$(path_of driver)" ]; then
		say "there is no Vulkan driver"
		need_lavapipe
	fi
}

# conda NAME PACKAGE... makes $tools/NAME hold exactly those pinned packages from conda-forge.
conda() {
	local prefix=$tools/$1
	shift
	if [ "$(cat "$prefix/.pinned" 2>/dev/null)" = "$*" ]; then return; fi
	have micromamba || die "micromamba fetches $* from conda-forge; $get_micromamba"
	say "fetching $* from conda-forge into $prefix"
	rm -rf "$prefix"
	micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null
	echo "$*" >"$prefix/.pinned"
}

# SwiftShader ships inside Chromium: a package on Debian, a snap on Ubuntu. Only its two files are unpacked.
need_swiftshader() {
	if [ -n "$(path_of swiftshader)" ]; then return; fi
	local advice="install Chromium or Chrome, or set VKT_SWIFTSHADER to the vk_swiftshader_icd.json beside one" work
	work=$(mktemp -d)
	say "fetching SwiftShader, from Chromium, into $tools/swiftshader"
	if on_debian; then
		(private_apt "$work" update && private_apt "$work" download chromium-common && dpkg-deb -x "$work"/chromium-common*.deb "$work/files") || die "$advice"
	elif have snap && have unsquashfs; then
		(cd "$work" && snap download chromium && unsquashfs -d files chromium_*.snap >/dev/null) || die "$advice"
	else
		die "$advice"
	fi
	mkdir -p "$tools/swiftshader"
	for name in libvk_swiftshader.so vk_swiftshader_icd.json; do
		cp "$(find "$work/files" -name $name -print -quit)" "$tools/swiftshader"
	done
	rm -rf "$work"
}

# The pinned layer warns about older loaders' own calls, so a loader of its age comes with it.
need_layers() {
	if have micromamba; then
		conda layers vulkan-validation-layers=1.4.341.0 libvulkan-loader=1.4.357.0
	elif [ -z "$(path_of layers)" ] || ! has_library libvulkan.so; then
		apt_install "the Khronos validation layer, and the loader's name that vulkan-go looks for" vulkan-validationlayers libvulkan-dev
	fi
}

if [ "${1:-}" = --path ]; then
	path_of "$2"
	exit
fi
for need in "$@"; do
	case $need in
	driver) need_driver ;;
	lavapipe) need_loader && need_lavapipe ;;
	lavapipe26) conda lavapipe26 mesa-lavapipe=26.2.3 ;;
	swiftshader) need_swiftshader ;;
	layers) need_layers ;;
	glslang) conda glslang glslang=16.6.0 spirv-tools=2026.4 ;;
	headers) conda headers libvulkan-headers=1.4.341.0 ;;
	lint) conda lint golangci-lint=2.12.2 ;;
	zip | spirv-cross) have "$need" || apt_install "$need" "$need" ;;
	micromamba) have micromamba || die "micromamba fetches the pinned tools from conda-forge; $get_micromamba" ;;
	*) die "unknown need: $need" ;;
	esac
done
