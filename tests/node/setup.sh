# shellcheck shell=bash
# Sourced from the project's root, after tools/setup.sh.

need_node() {
	if (($(node -p 'parseInt(process.versions.node)') < 26)); then
		echo "The package needs Node.js 26 or later, and this is $(node --version)" >&2
		return 1
	fi
}

# install_node_package FOLDER: build the package and install it there, as a user would.
install_node_package() {
	local archive
	need_node
	# shellcheck disable=SC2154 # from tools/setup.sh
	install_packages "${build_packages[@]}"
	echo "Packing lib/node" >&2
	mkdir -p "$1"
	archive=$(npm pack --silent --foreground-scripts=false --pack-destination "$1" ./lib/node)
	npm install --silent --offline --no-audit --no-fund --prefix "$1" "$1/$archive"
	export NODE_PATH=$1/node_modules
}

# install_node_tools FOLDER: what that folder's package-lock.json lists.
install_node_tools() {
	need_node
	npm ci --silent --no-audit --no-fund --ignore-scripts --prefix "$1"
}

# make_test_folder, and $INSTALL_FOLDER on disk, since /dev/shm may forbid running programs.
make_install_folder() {
	make_test_folder
	INSTALL_FOLDER=$(mktemp -d)
	export INSTALL_FOLDER
	trap 'rm -rf "$SHMBUS_TEST_DIR" "$INSTALL_FOLDER"' EXIT
}
