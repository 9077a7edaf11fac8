# What the set-up scripts share. It is sourced, not run.

tools=${VKT_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/vktensor}

say() { echo "setup: $*" >&2; }
die() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null; }
on_debian() { grep -qsx 'ID=debian' /etc/os-release; }

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# apt_install WHAT PACKAGE...
apt_install() {
	local what=$1
	shift
	have apt-get || die "install $what, and run this again (Debian's packages are: $*)"
	[ "$(id -u)" = 0 ] || have sudo || die "as root, run: apt-get install $*"
	say "installing $what: $*"
	as_root apt-get update -qq
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# private_apt FOLDER ARGUMENT... runs apt-get in a folder, which holds its lists and downloads. The system's are left alone.
private_apt() {
	local work=$1
	shift
	mkdir -p "$work"/{lists,archives}/partial
	(cd "$work" && apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" "$@" >/dev/null)
}
