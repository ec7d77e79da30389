# copy-with-times.sh LIST TARGET WORK_FOLDER
#
# Copies files from the current folder. Each line of the list is "TIME SIZE PATH".
#
# `touch` takes one time, and a process for each file would be most of a pod's start. tar sets them all. So this
# writes a tar header for each file, and sends tar the headers and the files in turn.
# shellcheck shell=sh disable=SC2016
set -eu
export LC_ALL=C
list=$1 target=$2 work=$3
[ -s "$list" ] || exit 0
mkdir -p "$work"

nulls() { printf "%$1s" "" | sed 's/ /\\000/g'; }
# The fields are name, mode, user, group, then size, time, checksum and type, then link and magic.
header="x$(nulls 99)0000644 0000000 0000000 %s$(nulls 100)ustar  $(nulls 248)"
export header

# The real name comes in an entry of type L before the file's own. All data is filled up to blocks of 512 bytes.
awk -v work="$work" '
    function filler(size) { return (512 - size % 512) % 512 }
    # The checksum is the sum of the bytes of the header, which is 3285 for size 0, time 0 and type 0.
    function fields(size, time, type,    sum, rest) {
        sum = 3285 + (type == "L" ? 28 : 0)
        for (rest = size; rest; rest = int(rest / 8)) sum += rest % 8
        for (rest = time; rest; rest = int(rest / 8)) sum += rest % 8
        return sprintf("%011o %011o %07o %s", size, time, sum, type)
    }
    {
        path = substr($0, length($1 $2) + 3)
        print work "/" NR "\n" filler(last_size) "\n" fields(length(path) + 1, 0, "L")
        print path "\n" filler(length(path) + 1) "\n" fields($2 + 0, $1 + 0, "0")
        print work "/" NR "\n" path >(work "/parts")
        last_size = $2
    }' "$list" >"$work/arguments"

# Not every awk can print a null byte, and every shell can.
tr '\n' '\0' <"$work/arguments" | xargs -0 -n 120 -P 2 sh -ec 'while [ $# -gt 0 ]; do
    printf "%$2s$header%s\\000%$5s$header" "" "$3" "$4" "" "$6" >"$1"
    shift 6
done' sh

# Nulls fill the last block and end the archive. Without them, or if a part is missing, tar fails.
{ tr '\n' '\0' <"$work/parts" | xargs -0 cat && head -c 1536 /dev/zero; } | tar -x -f - -C "$target"
