#!/usr/bin/env bash
# Fetches or builds what stand-ins need, if it is missing, under $VKT_TOOLS. It needs Debian 12 on x86-64.
#
#   fetch.sh NEED...   wine, arm64, minimum-limits, amd or intel
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
. "$here/../common.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# once NAME FUNCTION has the function fill $prefix, unless it has done so for these scripts as they are.
once() {
	local version
	prefix=$tools/$1
	version=$(cat "$here"/fetch.sh "$here"/*.c | sha256sum)
	if [ "$(cat "$prefix/.pinned" 2>/dev/null)" = "$version" ]; then return; fi
	say "making $prefix"
	rm -rf "$prefix"
	mkdir -p "$prefix"
	$2
	echo "$version" >"$prefix/.pinned"
}

unpack() {
	local package
	for package in "$@"; do dpkg-deb -x "$package" "$prefix"; done
}

# manifest LIBRARY writes $prefix/driver.json.
manifest() {
	echo "{\"file_format_version\": \"1.0.0\", \"ICD\": {\"library_path\": \"$1\", \"api_version\": \"1.3.0\"}}" >"$prefix/driver.json"
}

make_wine() {
	WINEPREFIX=$prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' xvfb-run -a sh -c 'wineboot --init && wineserver --wait' >/dev/null 2>&1
	x86_64-w64-mingw32-gcc -shared -o "$prefix/drive_c/windows/system32/bcryptprimitives.dll" "$here/process_prng.c" -ladvapi32
}

make_arm64() {
	local arm64=(-o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::status=/dev/null)
	private_apt "$work/arm64" "${arm64[@]}" update
	private_apt "$work/arm64" "${arm64[@]}" install --yes --download-only --no-install-recommends mesa-vulkan-drivers
	unpack "$work"/arm64/archives/*.deb
	manifest libvulkan_lvp.so
}

make_minimum_limits() {
	cc -shared -fPIC -Wall -Werror -I "$tools/headers/include" -o "$prefix/driver.so" "$here/minimum_limits.c"
	manifest "$prefix/driver.so"
}

# backports ARGUMENT... runs apt-get on bookworm-backports, at the mirror that the system uses.
backports() {
	local sources=$work/backports.list mirror
	local only=(-o "Dir::Etc::SourceList=$sources" -o Dir::Etc::SourceParts=-)
	if [ ! -e "$sources" ]; then
		mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sort -u | head -1)
		[ -n "$mirror" ] || die "the stand-ins for GPUs need Debian 12's packages"
		printf "%s [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm-backports main\n" deb deb-src >"$sources"
		private_apt "$work/backports" "${only[@]}" update
	fi
	private_apt "$work/backports" "${only[@]}" --target-release bookworm-backports "$@"
}

make_mesa() {
	backports download mesa-vulkan-drivers mesa-drm-shim libdrm2 libdrm-amdgpu1 libdrm-dev
	unpack "$work"/backports/*.deb
}

# Debian does not package Intel's shim. What it needs only to read a device from JSON is left unresolved.
make_intel_shim() {
	local generated=made/intel/dev
	/usr/bin/python3 -c 'import mako' 2>/dev/null || apt_install "Mako, for Mesa's generators" python3-mako
	backports source --download-only --tar-only mesa
	tar -xf "$work"/backports/mesa_*.orig.tar.xz -C "$work"
	(
		cd "$work"/mesa-*/
		mkdir -p $generated
		/usr/bin/python3 src/intel/dev/{gen_wa_helpers.py,mesa_defs.json} $generated/intel_wa.{h,c}
		/usr/bin/python3 src/intel/dev/intel_device_info_gen_h.py $generated/intel_device_info_gen.h
		cc -w -O1 -shared -fPIC -fvisibility=hidden -ffunction-sections -Wl,--gc-sections,-z,lazy -o "$prefix/shim.so" -D_GNU_SOURCE \
			-DHAVE_{PTHREAD,STRUCT_TIMESPEC,ENDIAN_H,LINUX_FUTEX_H,MEMFD_CREATE,SECURE_GETENV,PROGRAM_INVOCATION_NAME,FUNC_ATTRIBUTE_{PACKED,VISIBILITY}} \
			-I{include,src,src/intel,src/intel/dev,made,made/intel,$generated} -I"$tools"/mesa/usr/include{,/libdrm} \
			src/intel/tools/intel_noop_drm_shim.c src/drm-shim/*.c src/intel/dev/{,i915/}intel_device_info.c $generated/intel_wa.c src/c11/impl/threads_posix.c \
			src/util/{hash_table,set,ralloc,vma,anon_file,os_file,os_misc,u_debug,futex,simple_mtx,log,u_call_once,u_process,bitscan}.c
	)
}

# The newer Mesa takes its other libraries from the system's.
bash "$here/../setup.sh" lavapipe layers
for need in "$@"; do
	case $need in
	wine)
		have wine && have xvfb-run && have xauth && have x86_64-w64-mingw32-gcc ||
			apt_install "Wine, a display and a compiler for it" wine wine64 xvfb xauth gcc-mingw-w64-x86-64-win32
		once wine make_wine
		;;
	arm64)
		have qemu-aarch64 || apt_install qemu qemu-user
		once arm64 make_arm64
		;;
	minimum-limits)
		bash "$here/../setup.sh" headers
		once minimum-limits make_minimum_limits
		;;
	amd) once mesa make_mesa ;;
	intel)
		once mesa make_mesa
		once intel make_intel_shim
		;;
	*) die "unknown need: $need" ;;
	esac
done
