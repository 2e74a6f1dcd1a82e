#!/bin/sh
# Runs the program of the same name in bin/, logs to NAME.log, and kills it once the workspace's owner is gone.
#
# envtest lets its caller choose only a server's path and output, so standard output carries the lifeline:
# the reading end of a pipe that the owner holds open and never writes to.
dir=${0%/*}
program=$dir/bin/${0##*/}

# envtest reads the help text to learn which flags exist.
if [ "$1" = --help ]; then
	exec "$program" "$@"
fi

exec 3<&1 >>"$0.log" 2>&1

# The watcher stays in the program's process group, which keeps $$ from being reused.
(
	read -r _ <&3
	kill -KILL $$
	rm -rf "$dir"
) &

exec "$program" "$@" 3<&-
