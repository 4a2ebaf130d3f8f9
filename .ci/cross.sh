#!/bin/sh
# cross.sh ARCH [TEST]...: builds for a Debian architecture in build-ARCH and, under qemu-user, runs
# the parsers' tests or those named. Then it compares the output for every capture in testdata/ with
# that of ./plockan. The libraries are downloaded into build-ARCH, and not installed.
set -eu
source=$(cd "$(dirname "$0")/.." && pwd)
arch=${1:-}
libraries="libtraceevent-dev libelf-dev libdw-dev libzstd-dev zlib1g-dev liblzma-dev libopencsd-dev
	libiberty-dev libcmocka-dev libjansson-dev"
parsers="base unpack reader_open reader_order scenario_writer coresight summary_bytes
	kallsyms kernel_symbols btf debuginfo unwind pack pairing"

die() {
	echo "cross.sh: $*" >&2
	exit 2
}

case $arch in
arm64) triplet=aarch64-linux-gnu emulator=qemu-aarch64 ;;
s390x) triplet=s390x-linux-gnu emulator=qemu-s390x ;;
i386) triplet=i686-linux-gnu emulator=qemu-i386 ;;
*) die "the architecture is arm64, s390x (big-endian) or i386 (32-bit)" ;;
esac
shift
for tool in "$triplet-gcc" $emulator; do
	command -v "$tool" >/dev/null || die "$tool not found: apt install gcc-$triplet qemu-user"
done
[ -x "$source/plockan" ] || die "there is no ./plockan to compare with: run make"

mkdir -p "$source/build-$arch"
cd "$source/build-$arch"
sysroot=$PWD/sysroot

# With this machine's sources, but lists of its own in which nothing is installed.
foreign_apt() {
	apt-get -qq -o APT::Architecture="$arch" -o APT::Architectures="$arch" \
		-o Dir::State="$PWD/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD/apt" \
		-o Debug::NoLocking=true "$@"
}

make_sysroot() {
	mkdir -p apt/lists/partial apt/archives/partial apt/root
	foreign_apt update
	# shellcheck disable=SC2086 # a list of words
	foreign_apt install --download-only --no-install-recommends $libraries
	for package in apt/archives/*.deb; do
		dpkg-deb --extract "$package" apt/root
	done
	mv apt/root "$sysroot"
	rm -rf apt
	# Absolute links would lead to this machine's libraries.
	find "$sysroot" -lname '/*' | while read -r link; do
		ln -sfnr "$sysroot$(readlink "$link")" "$link"
	done
}

# outputs PROGRAM CAPTURE: refusals count too, as not every capture has something for every command.
# The count of files that info looked at does not, as the emulator also shows it the sysroot's.
outputs() {
	for command in report 'report --by stack --format json' info 'dump -E 500' context etm; do
		# shellcheck disable=SC2086 # a list of words
		"$1" $command "$2" 2>&1 || echo "status $?"
	done | sed '/^ *modules and programs: /d'
}

compare_with_native() {
	same=0
	for capture in "$source"/testdata/*/*.data "$source"/testdata/*/*.data.zst \
		"$source"/testdata/*/*.pack "$source"/testdata/*/*.summary; do
		outputs "$source/plockan" "$capture" >native.txt
		outputs build/emulated/plockan "$capture" >emulated.txt
		cmp -s native.txt emulated.txt ||
			die "$capture gives other output: diff $PWD/native.txt $PWD/emulated.txt"
		same=$((same + 1))
	done
	echo "$same files give the same output on $arch as here"
}

[ -d "$sysroot" ] || make_sysroot
multiarch=$("$triplet-gcc" -print-multiarch)
PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/$multiarch/pkgconfig \
	"$source/configure" CC="$triplet-gcc --sysroot=$sysroot" AR="$triplet-ar" \
	CFLAGS="${CFLAGS:--O1} -Werror" EMULATOR="$emulator -L $sysroot" --without-debuginfod \
	--without-sqlite

make -j"$(nproc)" QUIET=1 check TESTS="${*:-$parsers}"
compare_with_native
