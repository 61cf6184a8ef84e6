# shellcheck shell=bash
# Sourced from the project's root, after tools/setup.sh: builds and installs the Python package.

python_packages=(python3 python3-dev python3-build python3-pip python3-setuptools python3-venv
	python3-wheel)

# make_python_environment FOLDER: a virtual environment that also sees the system's packages.
make_python_environment() {
	/usr/bin/python3 -m venv --system-site-packages --without-pip "$1"
}

# pip_install FOLDER REQUIREMENT: with the system's build tools, and without a package index.
pip_install() {
	"$1/bin/python" -m pip install --quiet --no-index --no-build-isolation --no-cache-dir "$2"
}

# install_python_package FOLDER: build the wheel, and install it for FOLDER/bin/python.
# The folder must allow programs to run, which /dev/shm often does not.
install_python_package() {
	local folder=$1

	# shellcheck disable=SC2154 # from tools/setup.sh
	install_packages "${build_packages[@]}" "${python_packages[@]}"
	echo "Building the Python package" >&2
	make_python_environment "$folder"
	# setuptools would pack modules that an earlier build left there.
	rm -rf lib/python/build/lib.*
	/usr/bin/python3 -m build --wheel --no-isolation --outdir "$folder/dist" lib/python \
		>"$folder/build.log" 2>&1 || {
		cat "$folder/build.log" >&2
		return 1
	}
	pip_install "$folder" "$folder"/dist/shmbus-*.whl
}
