# shellcheck shell=bash
# The .deb has what is installed, depends on what that needs, and satisfies lintian.
# shellcheck source=tests/package/common.sh
source "${0%/*}/common.sh"

# The project has no licence or changelog, and one package holds libraries, headers and tool.
known_tags=no-copyright-file,no-changelog
known_tags+=,package-name-doesnt-match-sonames,link-to-shared-library-in-wrong-package
# CPack writes that call itself, beside the trigger that Debian asks for.
known_tags+=,maintscript-calls-ldconfig

list_files() {
	find "$1" ! -type d -printf '%P\n' |
		sed 's/\.gz$//; s,zsh/site-functions,zsh/vendor-completions,' | sort
}

# The package of this machine that has a file. dpkg may know it with or without /usr.
owner_of() {
	dpkg --search "*/$(realpath "$1" | sed 's,^/usr/,,')" | sed -n '1s/:.*//p'
}

quietly cpack --config "$project/build-package/CPackConfig.cmake" -B .
package=shmbus_${version}_$(dpkg --print-architecture).deb
dpkg-deb --extract "$package" root
diff <(list_files "$prefix") <(list_files root/usr) || fail "it differs from the install"
expect 42 root/usr/bin/shmbusctl sql test.db 'SELECT 6 * 7'
expect root/root sh -c "dpkg-deb --contents $package | awk '{ print \$2 }' | sort -u"

depends=" $(dpkg-deb --field "$package" Depends | sed -E 's/ \([^)]*\)//g; s/,//g') "
for file in root/usr/libexec/shmbus/* root/usr/lib/*/*.so; do
	[[ $(file --brief --dereference "$file") == ELF* ]] || continue
	for library in $(dynamic_entries NEEDED "$file" | grep -v '^libshmbus\|^ld-'); do
		expect_in "$depends" " $(owner_of "$(cc -print-file-name="$library")") "
	done
done
for flag in $(PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --static --libs-only-l shmbus-sqlite); do
	[[ $flag == -lshmbus* ]] ||
		expect_in "$depends" " $(owner_of "$(cc -print-file-name="lib${flag#-l}.a")") "
done
[[ ! $depends =~ criterion|zmq|hiredis|iceoryx|libuv|python ]] ||
	fail "it depends on what only the tests, the benchmarks or the build need: $depends"

quietly apt-get install --simulate "./$package"
quietly lintian --fail-on error,warning --suppress-tags "$known_tags" "$package"
