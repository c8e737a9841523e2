# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # the caller sets $arch, and $dir, its current folder
# Debian's packages, of any release, unpacked and not installed.
# apt takes $arch for the machine's own architecture, unless the caller names that in $native.

apt=(-o APT::Sandbox::User="$(id -un)")

host_release() {
	sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# use_release SUITE...: points apt at these, on the host's mirror, with lists of its own.
use_release() {
	local mirror suite

	mirror=$(debian_mirror) || exit
	mkdir -p apt/lists/partial apt/archives/partial
	touch apt/status
	for suite; do
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
	done >apt/sources.list
	apt+=(-o Dir::State="$dir/apt" -o Dir::State::status="$dir/apt/status" -o Dir::Cache="$dir/apt"
		-o Dir::Etc::SourceList="$dir/apt/sources.list" -o Dir::Etc::SourceParts=-
		-o APT::Architecture="${native:-$arch}" -o APT::Architectures::="$arch")
	apt-get "${apt[@]}" update -qq --error-on=any >&2 ||
		die "$mirror did not serve $*: check the network, and update debian-archive-keyring"
}

# Adds to DEBIAN/ what dpkg would know of a package if it were installed: dpkg-shlibdeps reads
# "symbols" and "shlibs" there, and dpkg can take "status" for its own.
describe() {
	local file

	dpkg-deb --control "$1" apt/control
	for file in symbols shlibs; do
		[ ! -e apt/control/$file ] || cat apt/control/$file >>DEBIAN/$file
	done
	printf '%s\nStatus: install ok installed\n\n' "$(<apt/control/control)" >>DEBIAN/status
	rm -r apt/control
}

# Unpacks the packages into the current folder, and describes them if it has a DEBIAN/.
unpack() {
	local deb

	apt-get "${apt[@]}" download -qq "$@" >&2
	for deb in *.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink
		[ ! -d DEBIAN ] || describe "$deb"
		rm "$deb"
	done
}

unpack_with_dependencies() {
	local packages

	packages=$(apt-get "${apt[@]}" install --simulate --no-install-recommends "$@" |
		awk '$1 == "Inst" { print $2 }')
	# shellcheck disable=SC2086 # a word for each package
	unpack $packages
}
