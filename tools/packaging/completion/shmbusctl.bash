# shellcheck shell=bash
# Completion of shmbusctl for bash. The `candidates` script beside the program knows what to offer;
# this file does the quoting.

# Split text into `words` as the shell would, expanding nothing. `quote` is the one left open, if any.
_shmbusctl_split() {
	local text=$1 character word='' begun='' at
	words=() quote=
	for ((at = 0; at < ${#text}; at++)); do
		character=${text:at:1}
		if [[ ! $quote && $character == [[:space:]] ]]; then
			[[ ! $begun ]] || words+=("$word")
			word='' begun=''
			continue
		fi
		begun=yes
		if [[ $character == "$quote" ]]; then
			quote=
		elif [[ ! $quote && $character == [\"\'] ]]; then
			quote=$character
		elif [[ $character == \\ && (! $quote || $quote${text:at+1:1} == \"[\"\\\$\`]) ]]; then
			word+=${text:(++at):1}
		else
			word+=$character
		fi
	done
	words+=("$word")
}

# Set `quoted` to what stands for the text inside the open `quote`.
_shmbusctl_quote() {
	local special
	quoted=$1
	case $quote in
	\') quoted=${quoted//\'/"'\\''"} ;;
	\")
		for special in \\ \" \$ \`; do quoted=${quoted//"$special"/"\\$special"}; done
		# Only outside double quotes can a history expansion be escaped.
		quoted=${quoted//!/'"\!"'}
		;;
	*) [[ ! $quoted ]] || printf -v quoted %q "$quoted" ;;
	esac
	# Readline closes the quote only if the text does not end in that character.
	[[ ! $quote || $quoted != *"$quote" ]] || quoted+=$quote
}

_shmbusctl() {
	local line=${COMP_LINE:0:COMP_POINT} words quote quoted kept program kind word

	# Readline replaces only $2, which starts after any "=", ":" or open quote.
	_shmbusctl_split "${line%"$2"}"
	kept=${words[-1]}
	_shmbusctl_split "$line"
	program=$(type -P -- "${words[0]/#\~\//$HOME/}") && program=$(realpath -- "$program") || return
	COMPREPLY=()
	{
		read -r kind
		case $kind in
		files) compopt -o default ;;
		programs) compopt -o default -o filenames && mapfile -t COMPREPLY < <(compgen -c -- "$2") ;;
		esac
		while IFS=$'\t' read -r word _; do
			_shmbusctl_quote "${word#"$kept"}"
			COMPREPLY+=("$quoted")
		done
	} < <("${program%/*}/candidates" "${words[@]:1}" 2>/dev/null)
}

complete -F _shmbusctl shmbusctl
