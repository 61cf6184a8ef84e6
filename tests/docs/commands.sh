# shellcheck shell=bash
# commands.sh PROJECT: run the shell, CMake and systemd examples in an empty folder, as a newcomer
# would. Those that nothing here runs are parsed, and listed.
set -Eeuo pipefail
trap 'echo "commands.sh:$LINENO: failed: $BASH_COMMAND" >&2' ERR

project=$1
examples=$project/build/examples
used=$PWD/used
export HOME=$PWD PATH=$PWD/.local/bin:$PATH

fail() {
	echo "${FUNCNAME[-2]}: $*" >&2
	exit 1
}

# example PAGE WORDS: the file of the one block on that page that has these words.
example() {
	local files
	mapfile -t files < <(grep -lF -- "$2" "$examples/$1".*)
	((${#files[@]} == 1)) || fail "$1.md has ${#files[@]} examples with \"$2\""
	echo "${files[0]}" | tee -a "$used"
}

# run_example PAGE WORDS: every command must succeed. What it leaves in the background is ended.
run_example() {
	local file
	file=$(example "$@")
	# shellcheck disable=SC2016 # for the inner shell
	timeout 300 bash -euo pipefail -c 'trap "jobs -p | xargs -r kill; wait" EXIT; source "$0"' \
		"$file" </dev/null >output 2>&1 || fail "${file##*/} failed: $(<output)"
}

# expect WANTED COMMAND...
expect() {
	local printed
	printed=$("${@:2}")
	[[ $printed == "$1" ]] || fail "${*:2} printed \"$printed\", not \"$1\""
}

list_every_build_package() {
	local listed package
	listed=$(<"$(example install 'apt-get install libc6-dev')")
	# shellcheck source=tools/setup.sh
	source "$project/tools/setup.sh"
	for package in "${build_packages[@]}"; do
		[[ "$listed " == *" $package "* ]] || fail "install.md does not list $package"
	done
}

install_from_a_clone() {
	local snapshot=(git -C "$project" --git-dir="$HOME/shmbus.git" --work-tree=.)

	git init --quiet --bare --initial-branch=main "$HOME/shmbus.git"
	"${snapshot[@]}" add --all
	"${snapshot[@]}" -c user.name=test -c user.email= commit --quiet --message=Snapshot
	git clone --quiet "$HOME/shmbus.git" .
	run_example install '--prefix ~/.local'
	expect "$HOME/.local/bin/shmbusctl" command -v shmbusctl
}

link_with_pkg_config() {
	cp "$project/tests/package/consumer/channel.c" example.c
	run_example install 'pkg-config --cflags'
	./example | grep -q '^a message'
	./example-static | grep -q '^a message'
}

link_with_cmake() {
	local words

	cp "$project/tests/package/consumer/channel.c" example.c
	for words in find_package FetchContent_Declare; do
		printf '%s\n' 'cmake_minimum_required(VERSION 4.4)' 'project(example C)' \
			'add_executable(example example.c)' >CMakeLists.txt
		cat "$(example install $words)" >>CMakeLists.txt
		cmake -B $words --no-warn-unused-cli -DCMAKE_PREFIX_PATH="$HOME/.local" \
			-DSHMBUS_URL="file://$HOME/shmbus.git" >output
		cmake --build $words --parallel "$(nproc)" --target example >output
		$words/example | grep -q '^a message'
	done
}

try_the_tool() {
	ln -s "$project/build" build
	printf '#!/bin/sh\ntouch backed-up\n' >backup.sh
	chmod +x backup.sh
	run_example README 'post prices'
	! grep -q backup.sh "$(example README 'post prices')" || [[ -e backed-up ]] ||
		fail "the command under the lock did not run"
}

refund_once() {
	local -x PATH=$project/build:$PATH order=7

	busctl sql shop.db 'CREATE TABLE orders(id, refunded); INSERT INTO orders VALUES ("7", 0)'
	run_example busctl refund-
	expect 1 busctl sql shop.db 'SELECT refunded FROM orders'
}

carry_the_store_over() {
	shmbusctl store set theme dark
	run_example deploying 'store export'
	expect dark shmbusctl store get theme
}

# With a /run, a /usr/local and a list of groups of its own, so that the machine's are left alone.
share_between_users() {
	if ! unshare --mount true 2>/dev/null; then
		echo "Skipped, since it needs the privilege to mount: sharing between users"
		return
	fi
	{ cat /etc/group && echo shop:x:61234:; } >group
	unshare --mount bash -euo pipefail -s "$(example deploying 'install -d')" >output <<-'END'
		mount -t tmpfs tmpfs /run
		mount --bind group /etc/group
		mount --bind ~/.local /usr/local
		PATH=${PATH#*:}
		source "$1"
		as() { setpriv --reuid "$1" --regid "$1" --groups "$2" "${@:3}"; }
		as 61001 61234 shmbusctl store set owner first
		as 61002 61234 shmbusctl store get owner
		as 61002 61234 shmbusctl destroy 2>/dev/null || echo "member: $?"
		as 61003 61003 shmbusctl store get owner 2>/dev/null || echo "stranger: $?"
	END
	expect $'first\nmember: 77\nstranger: 77' cat output
}

verify_the_units() {
	local unit

	for unit in shop-bus shop-prices@; do
		sed "s,^ExecStart=,&$HOME/.local/bin/," "$(example deploying "/$unit.service")" \
			>$unit.service
	done
	# It exits 0 after a setting that it does not know.
	SYSTEMD_UNIT_PATH=$PWD: systemd-analyze verify shop-bus.service shop-prices@1.service >output 2>&1 ||
		fail "$(<output)"
	! grep shop- output || fail "systemd objects to the units"
}

for check in list_every_build_package install_from_a_clone link_with_pkg_config link_with_cmake \
	try_the_tool refund_once carry_the_store_over share_between_users verify_the_units; do
	mkdir "$HOME/$check" "$SHMBUS_TEST_DIR/$check"
	cd "$HOME/$check"
	SHMBUS_DIR=$SHMBUS_TEST_DIR/$check $check
done

for file in "$examples"/*.sh; do
	bash -n "$file"
	grep -qxF "$file" "$used" || echo "Parsed, but not run: ${file##*/}"
done
echo "Checked $(sort -u "$used" | wc -l) shell, CMake and systemd examples"
