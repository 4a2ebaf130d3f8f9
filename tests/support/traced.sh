#!/bin/sh
# traced.sh VARIANT [FLAG...]: builds traced.c.in as ./tracedVARIANT, and has qemu write its true
# path to ./tracedVARIANT.log. Its build ID is the variant, after zeros.
set -eu

variant=$1
shift
clang --target=aarch64-linux-gnu -O1 -DVARIANT="$variant" -nostdlib -static -fuse-ld=lld "$@" \
	-Wl,--build-id=0x"$(printf %040d "$variant")" -o "traced$variant" -x c "$(dirname "$0")/traced.c.in"
step=-singlestep
if qemu-aarch64 -h | grep -q -e -one-insn-per-tb; then step=-one-insn-per-tb; fi
qemu-aarch64 "$step" -d exec,nochain -D "traced$variant.log" "./traced$variant"
