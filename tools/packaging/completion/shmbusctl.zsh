#compdef shmbusctl
# Completion of shmbusctl for zsh. The `candidates` script beside the program knows what to offer.

local program=${${(Q)words[1]}/#\~\//$HOME/} line
local -a answer described

# $PREFIX lacks the quote that the word may have opened.
local current=${(Q):-$compstate[quote]$PREFIX$compstate[quote]}
answer=("${(@f)$("${program:c:A:h}/candidates" "${(@Q)words[2,CURRENT-1]}" "$current" 2>/dev/null)}")

case $answer[1] in
files)
	compset -P '--[^=]#='
	_files
	;;
programs)
	_command_names -e
	;;
words)
	for line in "${(@)answer[2,-1]}"; do
		# _describe parts a word from its meaning at the first unescaped colon.
		line=${${${line%%$'\t'*}//\\/\\\\}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}
		described+=("$line")
	done
	_describe shmbusctl described
	;;
esac
