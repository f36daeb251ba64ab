#!/bin/sh
# usage: embed.sh NAME [FILE...]
# Prints a C string called NAME that holds the files, one after the other.
set -eu
name=$1
shift

# A browser would ask the network for a source map.
text=$(for file; do sed '/^\/\/# sourceMappingURL=/d' "$file" || exit; done)
echo "const char ${name}[] = {"
printf '%s\n' "$text" | od -An -v -to1 | sed "s/ *\([0-7][0-7]*\)/'\\\\\1',/g"
echo "0 };"
