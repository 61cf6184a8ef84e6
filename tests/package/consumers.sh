# shellcheck shell=bash
# The programs in consumer/ build and run by each way of finding the library.
# shellcheck source=tests/package/common.sh
source "${0%/*}/common.sh"

consumer=$project/tests/package/consumer
system_packages=$(pkg-config --variable=pc_path pkg-config)

# Let pkg-config find only these of the system's packages, so that a need for any other shows.
allow_packages() {
	local package
	rm -rf packages
	mkdir packages
	for package; do
		ln -s "$(PKG_CONFIG_LIBDIR=$system_packages pkg-config --path "$package")" packages
	done
	export PKG_CONFIG_LIBDIR=$PWD/packages
}

# check_program FILE: named channel or database, and then -shared or -static.
check_program() {
	local needed
	needed=$(dynamic_entries NEEDED "$1")
	case $1 in
	*-shared) expect_in "$needed" libshmbus.so.0 ;;
	*) [[ $needed != *shmbus* ]] || fail "$1 needs $needed" ;;
	esac
	case $1 in
	*/channel-*) expect "a message from shmbus $version" "$1" ;;
	*) expect 42 "$1" ;;
	esac
}

# check_pkg_config PROGRAM PACKAGE
# shellcheck disable=SC2046 # pkg-config prints several words
check_pkg_config() {
	local -x PKG_CONFIG_PATH=$libdir/pkgconfig

	expect "$version" pkg-config --modversion "$2"
	quietly cc -o "$1-shared" "$consumer/$1.c" $(pkg-config --cflags --libs "$2")
	LD_LIBRARY_PATH=$libdir check_program "./$1-shared"
	quietly cc -static -o "$1-static" "$consumer/$1.c" $(pkg-config --static --cflags --libs "$2")
	check_program "./$1-static"
}

# check_cmake FOLDER PROGRAMS OPTION...: it builds exactly these programs, and they work.
check_cmake() {
	local folder=$1 programs=$2 program
	shift 2

	quietly cmake -Werror=dev -S "$consumer" -B "$folder" "$@"
	quietly cmake --build "$folder" --parallel "$(nproc)"
	expect "$programs" env --chdir="$folder" sh -c 'echo *-shared *-static'
	for program in $programs; do
		check_program "$folder/$program"
	done
}

core_programs='channel-shared channel-static'
all_programs='channel-shared database-shared channel-static database-static'

allow_packages liburcu-cds liburcu-bp sqlite3
check_pkg_config channel shmbus
check_pkg_config database shmbus-sqlite

allow_packages
check_cmake found "$all_programs" -DCMAKE_PREFIX_PATH="$prefix"

# The working tree as a repository, so that what is not yet committed is tested too.
git init --quiet --bare --initial-branch=main shmbus.git
snapshot=(git -C "$project" --git-dir="$PWD/shmbus.git" --work-tree=.)
"${snapshot[@]}" add --all
"${snapshot[@]}" -c user.name=test -c user.email= commit --quiet --message=Snapshot

allow_packages atomic_ops liburcu-cds liburcu-bp libxxhash
check_cmake fetched "$core_programs" -DREPOSITORY="file://$PWD/shmbus.git"
quietly cmake --install fetched --prefix "$PWD/installed"
expect installed/bin/channel-static find installed -type f

allow_packages atomic_ops liburcu-cds liburcu-bp libxxhash sqlite3
check_cmake fetched "$all_programs" -DSHMBUS_SQLITE=ON -DSHMBUS_INSTALL=ON
quietly cmake --install fetched --prefix "$PWD/bundled"
expect_in "$(find bundled)" /libshmbus.so.0 /libshmbus-sqlite.so.0 /shmbus-config.cmake
