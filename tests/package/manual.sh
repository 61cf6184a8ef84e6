# shellcheck shell=bash
# man finds each call and each command, and the pages have what the headers and --help say.
# shellcheck source=tests/package/common.sh
source "${0%/*}/common.sh"

export MANPATH=$prefix/share/man MANWIDTH=80

# Letters and digits alone, which neither wrapping nor fonts change.
bare() {
	tr -cd '[:alnum:]'
}

for page in "$MANPATH"/man1/* "$MANPATH"/man3/shmbus{,-*}.3; do
	name=$(basename "${page%.*}")
	man --warnings=w "$name" >"$name.txt" 2>warnings
	expect '' cat warnings
	expect_in "$(lexgrog "$page")" "\"$name - "
	! grep -n '‐$' "$name.txt" || fail "$name has hyphenated words"
done

for call in $(exported_calls "$libdir"/libshmbus{,-sqlite}.so | sed 's/@.*//'); do
	page=$(man --where 3 "$call")
	grep -qE "^ +[a-z].*[ *]$call\(" "$(basename "$page" .3).txt" ||
		fail "$page has no prototype of $call"
done

for header in "$prefix"/include/shmbus.h "$prefix"/include/shmbus/*.h; do
	name=shmbus-$(basename "$header" .h)
	text=$(bare <"${name/shmbus-shmbus/shmbus}.txt")
	while read -r line; do
		[[ $text == *"$line"* ]] || fail "the page of $header lacks: $line"
	done < <(grep -E '^\s*/?\*|/\*' "$header" | tr -cd '[:alnum:]\n')
done

commands=$("$prefix/bin/shmbusctl" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p')
expect_in "$commands" post lock store
for command in $commands; do
	# Its own section, and the options that all commands share.
	text=$(awk -v own="$command:" '/^[A-Z]|^   [a-z]/ { shown = $1 == own || $1 == "OPTIONS" } shown' \
		shmbusctl.txt)
	mapfile -t options < <("$prefix/bin/shmbusctl" "$command" --help | grep -oE -- '--[a-z][a-z-]+')
	expect_in "$text" "shmbusctl $command " "${options[@]}"
done
expect_in "$(sed -n '/^EXIT STATUS/,$p' shmbusctl.txt)" ' 64 ' ' 75 '
