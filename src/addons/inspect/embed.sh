#!/bin/sh
# Prints C source that holds the page's files.
# usage: embed.sh HEADER FILE...
set -eu

echo "#include \"$1\""
shift
number=0
for file in "$@"; do
    echo "static const unsigned char file_${number}[] = {"
    od -A n -v -t u1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '};'
    number=$((number + 1))
done

echo 'const wi_file wi_files[] = {'
number=0
for file in "$@"; do
    echo "{\"${file##*/}\", file_$number, sizeof file_$number},"
    number=$((number + 1))
done
echo '{0}};'
