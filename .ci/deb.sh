#!/bin/sh
# deb.sh DIRECTORY VERSION: packs DIRECTORY/debian/plockan, an installed tree, into a .deb here.
set -eu
version=$2
root=$1/debian/plockan

command -v dpkg-shlibdeps >/dev/null || {
	echo "make deb needs dpkg-shlibdeps: apt install dpkg-dev" >&2
	exit 1
}
strip "$root/usr/bin/plockan"
find "$root/usr/share/man" -type f -exec gzip -9n {} +

# dpkg-shlibdeps insists on a source package around it.
printf 'Source: plockan\n\nPackage: plockan\nArchitecture: any\n' >"$1/debian/control"
mkdir "$root/DEBIAN"
depends=$(cd "$1" && dpkg-shlibdeps -O debian/plockan/usr/bin/plockan)
architecture=$(dpkg --print-architecture)

cat >"$root/DEBIAN/control" <<END
Package: plockan
Version: $version
Architecture: $architecture
Maintainer: The plockan authors
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Suggests: linux-perf, libopencsd1, libdebuginfod1
Section: devel
Priority: optional
Description: lock contention and thread context from perf.data files
 plockan reads a capture of perf, on any machine, and says which kernel locks
 were contended, who waited and who held them, what changed since another
 capture, and which thread each stretch of CoreSight trace belongs to.
END
chmod -R go-w,go+rX "$root"
dpkg-deb --root-owner-group --build "$root" "$1/package.deb" >/dev/null
mv "$1/package.deb" "plockan_${version}_$architecture.deb"
echo "plockan_${version}_$architecture.deb is ready"
