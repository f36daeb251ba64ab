# shellcheck shell=bash
# Completion for ftally and ftally-record. All that it offers is read from their --help.

# usage: _ftally_terms HELP TITLE. The first word of each item in the sections whose title matches.
_ftally_terms() {
	sed -n -E "/^($2).*:\$/,/^\$/s/^  ([a-z][a-z0-9_]*).*/\\1/p" <<<"$1"
}

_ftally_values() {
	local value
	for value in $(_ftally_terms "$1" Values); do
		echo "$value"
		[[ $value != *_ns ]] || echo "${value%_ns}"_{pct,max_ns,min_ns,mean_ns,p99_ns}
	done
}

# usage: _ftally_option HELP OPTION. Its argument's name and its help, if it takes an argument.
_ftally_option() {
	[[ $2 =~ ^--?[A-Za-z-]+$ ]] || return 0
	sed -n -E "s/^  ($2, --[a-z-]+|(-.,|   ) $2) ([A-Z].*)/\\3/p" <<<"$1"
}

# usage: _ftally_offer WORDS TYPED. After a comma, the list's next item.
_ftally_offer() {
	local done=${2%"${2##*,}"}
	mapfile -t COMPREPLY < <(compgen -P "$done" -W "$1" -- "${2##*,}")
}

# usage: _ftally_argument HELP "ARGUMENT  its help" TYPED. With no reply, bash offers file names.
_ftally_argument() {
	case $2 in
	KEY=*)
		_ftally_offer "$(_ftally_terms "$1" Keys | sed 's/$/=/')" "$3"
		compopt -o nospace +o default 2>/dev/null
		return
		;;
	KEY*) _ftally_offer "$(_ftally_terms "$1" Keys) none" "$3" ;;
	VALUE,*) _ftally_offer "$(_ftally_values "$1")" "$3" ;;
	VALUE*) _ftally_offer "$(_ftally_terms "$1" Values)" "$3" ;;
	COLUMN*) _ftally_offer "$(_ftally_terms "$1" Keys) $(_ftally_values "$1")" "$3" ;;
	TABLE*) _ftally_offer "$(_ftally_terms "$1" Tables) all" "$3" ;;
	FORMAT* | UNIT*)
		_ftally_offer "$(sed -E 's/^[A-Z]+ +(.*: )?//; s/\([^)]*\)|,| or / /g' <<<"$2")" "$3" ;;
	FILE* | TRACE* | DIR* | NEW*) return ;;
	esac
	compopt +o default 2>/dev/null
}

_ftally() {
	local program=${1/#\~\//$HOME/} typed=${COMP_WORDS[COMP_CWORD]} before=$3 help argument
	COMPREPLY=()
	[[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || return 0

	if [[ $program == *ftally-record ]]; then
		help=$("$program" --help 2>/dev/null)
	elif ((COMP_CWORD == 1)); then
		help=$("$program" --help 2>/dev/null)
		_ftally_offer "$(_ftally_terms "$help" 'Tables|Other commands') --help --version" "$typed"
		return 0
	else
		help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
	fi

	# Bash makes three words of --by=cpu.
	[[ $typed != = ]] || typed=
	[[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
	argument=$(_ftally_option "$help" "$before")
	if [[ $argument ]]; then
		_ftally_argument "$help" "$argument" "$typed"
	elif [[ $typed == -* ]]; then
		_ftally_offer "$(sed -n -E 's/^  (-.,|   ) (--[a-z-]+).*/\2/p' <<<"$help")" "$typed"
	fi
	return 0
}

complete -o default -F _ftally ftally ftally-record
