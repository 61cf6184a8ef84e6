# shellcheck shell=bash
# Sourced by the project's scripts, from the project's root: installs packages and builds.

# GCC 16 and CMake 4.4 are newer than the distributions' own, and must be there already.
build_packages=(libc6-dev make pkg-config libatomic-ops-dev liburcu-dev libxxhash-dev
	libglib2.0-dev libjansson-dev libncurses-dev libsqlite3-dev)
# shellcheck disable=SC2034 # used by the scripts that source this one
test_packages=("${build_packages[@]}" libcriterion-dev libuv1-dev jq tmux sqlite3 xxd
	python3-prometheus-client)
# shellcheck disable=SC2034
perf_packages=(libzmq3-dev libhiredis-dev libiceoryx-binding-c-dev)
# shellcheck disable=SC2034
bridge_packages=(libnats-dev nats-server)

# Install whichever of these Debian or Ubuntu packages are missing.
install_packages() {
	local package missing=() as_root=()

	if ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian or Ubuntu; install the equivalents of: $*" >&2
		return
	fi
	for package; do
		# A package that has been renamed still provides its old name.
		dpkg-query -W -f '${db:Status-Abbrev} ${Package}, ${Provides},\n' |
			grep -E "^.i .* ${package//+/\\+}[, ]" >/dev/null || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	echo "Installing ${missing[*]}" >&2
	((EUID == 0)) || as_root=(sudo)
	"${as_root[@]}" apt-get update -qq >&2 || echo "Going on with the old package lists" >&2
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# Make $SHMBUS_TEST_DIR, a folder in memory that is removed when the script ends.
make_test_folder() {
	SHMBUS_TEST_DIR=$(mktemp -d /dev/shm/shmbus-tests.XXXXXX)
	export SHMBUS_TEST_DIR
	trap 'rm -rf "$SHMBUS_TEST_DIR"' EXIT
	chmod 711 "$SHMBUS_TEST_DIR"
}

# build FOLDER [CMAKE_OPTION...]: quiet unless something goes wrong.
build() {
	local folder=$1
	shift
	install_packages "${build_packages[@]}"
	echo "Building in $folder" >&2
	cmake -B "$folder" "$@" >/dev/null
	cmake --build "$folder" --parallel "$(nproc)" >/dev/null
}
