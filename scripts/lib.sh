# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# Paths and helpers that the scripts share.

top=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
cache=${TLBHUSH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tlbhush}
PATH=$PATH:/usr/sbin:/sbin
export top cache

say() { printf '==> %s\n' "$*" >&2; }
die() { printf '%s: %s\n' "${0##*/}" "$*" >&2; exit 2; }
digest() { sha256sum | cut -c1-12; }

# Holds the lock on a file until the calling shell exits.
lock() {
	local fd

	exec {fd}>"$1"
	flock -n "$fd" || { say "waiting for another build to finish"; flock "$fd"; }
}
