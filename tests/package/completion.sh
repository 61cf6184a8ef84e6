# shellcheck shell=bash
# Press Tab in real shells, and look at the words that the completed line would run.
# shellcheck source=tests/package/common.sh
source "${0%/*}/common.sh"

export PATH=$prefix/bin:$PATH
# Each starts differently, so that its first character completes to it.
# shellcheck disable=SC2016 # they must stay text
awkward_names=('a b' "b's" 'c"d' 'd$(touch ran)' 'e`touch ran`' 'f;touch ran' 'g*' 'h\i' 'i:j=k'
	'j!!' 'k[$(touch ran)]' 'lé' 'm{1,2}' 'n>ran' "o'")

terminal() {
	tmux -S "$PWD/terminal" -f /dev/null "$@"
}

stop_all() {
	terminal kill-server 2>/dev/null || true
	jobs -p | xargs --no-run-if-empty kill
	wait
}
trap stop_all EXIT

# The shells and the background commands each write a line here when they have something to say.
mkfifo said
exec 3<>said

hear() {
	IFS= read -r -t 30 -u 3 heard || fail "no answer; the screen has: $(terminal capture-pane -p)"
}

# in_background ARGUMENT...: run shmbusctl, and wait until it says that it is ready.
in_background() {
	shmbusctl "$@" >&3 2>&3 &
	hear
}

# completes TYPED WORD: after a Tab, that is the last word.
completes() {
	terminal send-keys -l "shmbusctl $1"
	terminal send-keys Tab C-a 'last_word ' Enter
	hear
	[[ $heard == "$2" ]] || fail "$shell completed \"$1\" to \"$heard\", not to \"$2\""
}

check_grammar() {
	completes 'lis' list
	completes 'liste' listen
	completes '--bus-m' --bus-mode
	completes 'listen --los' --lossy
	completes 'lock --los' --los
	completes 'store exp' export
	completes 'sql data' database.db
	completes 'lock reindex shmbusc' shmbusctl
	completes 'lock reindex cat --sha' --sha
}

check_names() {
	local name

	completes 'post pri' prices
	completes 'listen --count 3 prices pri' prices
	completes 'post prices pri' pri
	completes 'lock -w 5 rei' reindex
	completes 'post rei' rei
	completes 'store get the' theme
	completes '--bus oth' other
	completes 'locks --bus=oth' --bus=other
	completes '--bus other post els' elsewhere
	completes 'post --bus=other els' elsewhere
	completes 'post els' els
	completes '--bus missing store get the' the
	expect '' find "$SHMBUS_DIR" -name '*missing'

	for name in "${awkward_names[@]}"; do
		completes "post ${name:0:1}" "$name"
		completes "post '${name:0:1}" "$name"
		completes "post \"${name:0:1}" "$name"
	done
	completes 'post a\ ' 'a b'
	completes 'post i:' 'i:j=k'
	# It could upset the terminal, so it is not offered.
	completes 'post z' z
	[[ ! -e ran ]] || fail "$shell ran a name as a command"
}

in_background listen prices "${awkward_names[@]}" $'z\e[2J'
in_background --bus other listen elsewhere
in_background lock reindex
shmbusctl store set theme dark
touch database.db

cat >.bashrc <<'END'
source /usr/share/bash-completion/bash_completion
last_word() { printf '%s\n' "${!#}" >said; }
last_word ready
END
cat >.zshrc <<'END'
fpath=($XDG_DATA_DIRS/zsh/site-functions $fpath)
autoload -U compinit && compinit -u
bindkey -e
unsetopt auto_menu
last_word() { printf '%s\n' "${@[-1]}" >said }
last_word ready
END
for shell in bash zsh; do
	terminal new-session -d -s "$shell" -x 200 env -u ZDOTDIR HOME="$PWD" HISTFILE= \
		XDG_DATA_DIRS="$prefix/share" "$shell"
	hear
	check_grammar
	check_names
done
