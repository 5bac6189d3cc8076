#!/bin/sh
# enter.sh ROOT COMMAND...: in a private mount namespace, runs a command on this machine's files but with ROOT's /etc.
# Mounting over /etc would not do: Gemini CLI skips system settings unless root also owns /, and here root is the user.
set -eu
root=$1
shift
for entry in /*; do
	if [ "$entry" = /etc ]; then
		continue
	elif [ -L "$entry" ]; then
		cp -P "$entry" "$root$entry"
	elif [ -d "$entry" ]; then
		mkdir "$root$entry"
		mount --rbind "$entry" "$root$entry"
	fi
done
exec unshare --root "$root" --wd "$PWD" "$@"
