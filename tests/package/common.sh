# shellcheck shell=bash
# Sourced by each check, which `run` starts in an empty folder as: CHECK.sh PROJECT PREFIX
# shellcheck disable=SC2034 # the checks use the variables
set -euo pipefail

project=$1
prefix=$2
libdir=$(dirname "$(find "$prefix" -name libshmbus.so)")
version=$(sed -n 's/^#define SHMBUS_VERSION "\(.*\)"/\1/p' "$project/include/shmbus/bus.h")

fail() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# expect WANTED COMMAND...: it succeeds, and prints exactly that.
expect() {
	local wanted=$1 printed
	shift
	printed=$("$@") || fail "$* failed"
	[[ $printed == "$wanted" ]] || fail "$* printed \"$printed\", not \"$wanted\""
}

# expect_in TEXT PART...
expect_in() {
	local text=$1 part
	shift
	for part; do
		[[ $text == *"$part"* ]] || fail "\"$part\" is not in: $text"
	done
}

# quietly COMMAND...: show what it printed only if it fails.
quietly() {
	local printed
	printed=$("$@" 2>&1) || fail "$* failed: $printed"
}

# dynamic_entries TAG FILE: such as its SONAME, or what it has NEEDED.
dynamic_entries() {
	objdump -p "$2" | awk -v tag="$1" '$1 == tag { print $2 }'
}

# exported_calls LIBRARY...: each as NAME@@VERSION.
exported_calls() {
	nm -D --defined-only "$@" | awk '$2 == "T" { print $3 }'
}
