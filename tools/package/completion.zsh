#compdef ftally ftally-record
# All that this offers is read from the programs' --help, which their option tables print.

# usage: _ftally_items TITLE. Sets `reply` to NAME:HELP for the items in each section of $help whose
# title matches.
_ftally_items() {
	local line title
	reply=()
	for line in "${(@f)help}"; do
		if [[ $line != ' '* ]]; then
			title=$line
		elif [[ $title == (${~1})*: && $line == (#b)'  '([a-z][a-z0-9_]#)' '##(*) ]]; then
			reply+=("$match[1]:$match[2]")
		fi
	done
}

_ftally_add_statistics() {
	local stretch
	for stretch in ${(M)${reply%%:*}:#*_ns}; do
		reply+=(${stretch%_ns}_{pct,max_ns,min_ns,mean_ns,p99_ns})
	done
}

# usage: _ftally_argument INDEX. Completes the argument of that option of _ftally's.
_ftally_argument() {
	local argument=$arguments[$1] choices=$texts[$1]
	local -a reply suffix
	if [[ $argument == *,... ]]; then
		compset -P '*,'
		suffix=(-q -S ,)
	fi
	case $argument in
	KEY=*) _ftally_items Keys && suffix=(-S =) ;;
	KEY*) _ftally_items Keys && reply+=(none) ;;
	VALUE,*) _ftally_items Values && _ftally_add_statistics ;;
	VALUE*) _ftally_items Values ;;
	COLUMN*) _ftally_items 'Keys|Values' && _ftally_add_statistics ;;
	TABLE*) _ftally_items Tables && [[ $service == ftally-record ]] && reply+=(all) ;;
	FORMAT | UNIT)
		choices=${${${choices##*: }%%;*}//\([^\)]#\)/}
		reply=(${=${choices//(,| or )/ }})
		;;
	DIR) _files -/; return ;;
	FILE | TRACE | NEW*) _files; return ;;
	esac
	if (($#reply)); then
		_describe "$argument" reply $suffix
	else
		_message -r "$argument: $texts[$1]"
	fi
}

_ftally() {
	local program=${(Q)words[1]/#\~\//$HOME/} help line flag MATCH MBEGIN MEND
	local -a reply match mbegin mend specs arguments texts

	if [[ $service == ftally-record ]]; then
		help=$($program --help 2>/dev/null)
		if ((${words[(i)--]} < CURRENT)); then
			compset -N --
			_normal
			return
		fi
	elif ((CURRENT == 2)); then
		help=$($program --help 2>/dev/null)
		_ftally_items 'Tables|Other commands'
		reply+=('--help:show the commands' '--version:show the optional features')
		_describe command reply
		return
	else
		help=$($program ${(Q)words[2]} --help 2>/dev/null)
		shift words
		((CURRENT--))
		specs=('*:trace:_files')
	fi

	# A long help goes on in lines that are indented further.
	help=${help//$'\n        '' '#/  }
	for line in "${(@f)help}"; do
		[[ $line == (#b)'  '(-?,|'   ')' '(--[a-z-]##)(' '[^ ]##|)'  '##(*) ]] || continue
		arguments+=("${match[3]# }") texts+=("${match[4]//  / }")
		local about="[${${texts[-1]//\[/\\[}//\]/\\]}]" action=": : _ftally_argument $#arguments"
		for flag in ${(M)match[1]:#-*} $match[2]; do
			if [[ -z $arguments[-1] ]]; then
				specs+=("${flag%,}$about")
			else
				specs+=("*${${flag/%,/+}/%(#m)[a-z]/$MATCH=}$about$action")
			fi
		done
	done
	_arguments -S $specs
}

_ftally "$@"
