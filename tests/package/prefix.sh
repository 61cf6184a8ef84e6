# shellcheck shell=bash
# The installed tree works where it has been moved to, and needs nothing of the checkout.
# shellcheck source=tests/package/common.sh
source "${0%/*}/common.sh"

expect shmbusctl ls "$prefix/bin"
expect "$prefix/libexec/shmbus/busctl" realpath "$prefix/bin/shmbusctl"
expect "shmbus $version" "$prefix/bin/shmbusctl" --version
expect 42 "$prefix/bin/shmbusctl" sql test.db 'SELECT 6 * 7'
expect_in "$("$prefix/libexec/shmbus/shmbus-bridge" --help)" --nats

for library in shmbus shmbus-sqlite; do
	expect "lib$library.so.0" dynamic_entries SONAME "$libdir/lib$library.so"
	loaded=$(ldd "$prefix/libexec/shmbus/busctl" | grep -oE "/\S*/lib$library.so.0")
	expect "$libdir/lib$library.so.$version" realpath "$loaded"
done
! exported_calls "$libdir"/libshmbus{,-sqlite}.so | grep -v '^shmbus_.*@@SHMBUS_' ||
	fail "those are exported without the prefix, or without a version"

! grep -rIlF -e "$project/" -e "${prefix%/*}/first" "$prefix" ||
	fail "those files name the checkout, or where they were first installed"

# A program need not be written in the standard that the library is.
for header in "$prefix"/include/shmbus.h "$prefix"/include/shmbus/*.h; do
	cc -std=c11 -pedantic -Wall -Wextra -Werror -fsyntax-only -I"$prefix/include" -x c "$header"
	c++ -std=c++11 -pedantic -Wall -Wextra -Werror -fsyntax-only -I"$prefix/include" -x c++ "$header"
done

! readelf -d "$project"/build-package/{busctl,shmbus-bridge,*.so} | grep -E 'PATH.*(\[:|::|:\])' ||
	fail "a file of the build looks for libraries in the working folder"
