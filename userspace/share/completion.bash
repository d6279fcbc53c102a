# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# Commands and options come from --help, so they cannot fall out of step.

_tlbhush_words() {
	local word=${COMP_WORDS[COMP_CWORD]} command=()

	if [[ ${1##*/} == tlbhush ]]; then
		if ((COMP_CWORD == 1)); then
			"$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'
			return
		fi
		command=("${COMP_WORDS[1]}")
	fi
	if [[ $word == -* ]]; then
		"$1" "${command[@]}" --help 2>/dev/null | grep -oE '^ +(-.( [A-Z]+)?, )?--[a-z-]+' |
			grep -oE -- '--[a-z-]+'
	elif [[ ${command[*]} == policy ]]; then
		echo on off
		"$1" policy 2>/dev/null | cut -d' ' -f1
	fi
}

_tlbhush() {
	local index

	for ((index = 1; index < COMP_CWORD; index++)); do
		if [[ ${COMP_WORDS[index]} == -- ]]; then
			((index + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$2")
			return
		fi
	done
	mapfile -t COMPREPLY < <(compgen -W "$(_tlbhush_words "$1")" -- "$2")
}

complete -o default -F _tlbhush tlbhush tlbhushd tlbhush-stacks tlbhush-migratesnoop
