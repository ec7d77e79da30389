# prepare-files.sh JOB FOLDER [FOLDER_AS_NGINX_SEES_IT]
#
# Fills the trees `plain`, `gzip` and `br`, which features/static_files.py explains. The jobs:
#   copy      copies the files with times made from their hashes, and links the twins that they ship
#   compress  makes the gzip twins that are missing. `copy` does that too, if it takes only a moment.
#   link      only links the shipped twins, for files that may change
# nginx does without whatever is missing, so a failure here costs speed and not the site.
# shellcheck shell=sh disable=SC2154
set -eu
scripts=${0%/*}
# shellcheck source=/dev/null
. "$scripts/settings.sh"
export LC_ALL=C
umask 022
job=$1 folder=$2
trees=/var/cache/nginx-installer
plain=$trees/plain${3:-$2} gzip=$trees/gzip${3:-$2} br=$trees/br${3:-$2}
work=$trees/work
text='[.](html?|css|[cm]?js|json|map|svg|txt|xml|rss|atom|webmanifest|wasm|ico|[ot]tf|md|csv|ics|vtt|ya?ml|xhtml|jsonld|geojson)'
max_files=20000
max_mib=512
# The copies count towards a limit on ephemeral storage, past which the pod is evicted.
[ "${STORAGE_LIMIT_MIB:-0}" -eq 0 ] || [ "$STORAGE_LIMIT_MIB" -ge 2048 ] || max_mib=$((STORAGE_LIMIT_MIB / 4))

# Runs a command with the lines of the input as further arguments.
with_lines() { tr '\n' '\0' | xargs -0 -r "$@"; }

# Lists what is of this type, less dotfiles, other volumes, and names that a list of lines can't hold.
list() {
    set -- -o -type "$1" -print
    while IFS= read -r mount; do
        set -- -o -path "$mount" -prune "$@"
    done <<END
$other_volumes
END
    find . \( -name '.?*' ! -name .well-known -o -name '*[[:cntrl:]\\]*' \) -prune "$@"
}

make_folders() {
    awk '{ sub(/\/[^\/]*$/, ""); if (!seen[$0]++) print }' "$work/files" >"$work/folders"
    for tree; do
        mkdir -p "$tree"
        (cd "$tree" && with_lines mkdir -p <"$work/folders")
    done
}

link_shipped_twins() {
    awk -v text="$text" -v from="$1" -v gzip="$gzip" -v br="$br" '
        NR == FNR { listed[$0]; next }
        ($0 ".gz") in listed && $0 ~ text "$" { print from "/" $0 ".gz"; print gzip "/" $0 }
        ($0 ".br") in listed && $0 ~ text "$" { print from "/" $0 ".br"; print br "/" $0 }
    ' "$work/files" "$work/files" | with_lines -n 2 -P 4 ln -s
}

# Only those that stay inside. One that leaves may lead to a file that changes.
repeat_links() {
    inside=$(pwd -P)
    list l | while IFS= read -r link; do
        target=$(readlink -f "$link") || continue
        case $target in "$inside" | "$inside"/*) ;; *) continue ;; esac
        for tree in "$plain" "$gzip" "$br"; do
            mkdir -p "$tree/${link%/*}"
            ln -s "$tree${target#"$inside"}" "$tree/$link"
        done
    done
}

# Lists the sizes and names of the files to copy. The smallest first, so that pages and scripts are within the limits.
list_within_limits() {
    list f | with_lines stat -c '%s %n' | sort -n | awk -v files=$max_files -v mib=$max_mib '
        NR <= files && (bytes += $1) <= mib * 1048576 { print; next }
        { left++ }
        END { if (left) print left " files are past the limits, and are served as they are" >"/dev/stderr" }'
}

# Puts a time before each line of `list_within_limits`, and leaves out the files that can't be read.
add_times() {
    for half in 0 1; do
        awk -v half=$half 'NR % 2 == half { print substr($0, length($1) + 2) }' "$1" |
            with_lines md5sum >"$work/hashes-$half" &
    done
    wait
    # 30 bits of the hash make a time that is in the past, and that every file system can store.
    awk -v sizes="$1" '
        FILENAME == sizes { size[substr($0, length($1) + 2)] = $1; next }
        {
            for (time = i = 0; i < 8; ) time = time * 16 + index("123456789abcdef", substr($1, ++i, 1))
            printf "%d %d %s\n", time % 1073741824, size[substr($0, 35)], substr($0, 35)
        }' "$1" "$work/hashes-0" "$work/hashes-1"
}

copy() {
    list_within_limits >"$work/sizes"
    add_times "$work/sizes" >"$work/times"
    cut -d ' ' -f 3- "$work/times" >"$work/files"
    make_folders "$work/plain" "$gzip" "$br"
    sh "$scripts/copy-with-times.sh" "$work/times" "$work/plain" "$work/tar"
    link_shipped_twins "$plain"
    mkdir -p "${plain%/*}"
    # in-place-switch.sh puts links beside the trees, and may run as another user than git.
    chmod a+w "${plain%/*}" "${gzip%/*}" "${br%/*}" 2>/dev/null || true
    mv "$work/plain" "$plain"
    repeat_links
}

# Lists the sizes and names of the files that are worth compressing.
list_text() {
    find . -type f -size +255c | grep -E "$text\$" | with_lines stat -c '%s %n'
}

compress() {
    list_text | while IFS= read -r line; do
        file=${line#* }
        [ ! -e "$gzip/$file" ] || continue
        gzip -9 -n <"$file" >"$trees/next"
        touch -r "$file" "$trees/next"
        mv "$trees/next" "$gzip/$file"
    done
}

if [ "$job" = compress ]; then
    [ -d "$plain" ] || exit 0
    cd "$plain"
    renice -n 19 -p $$ >/dev/null 2>&1 || true
    compress
    exit
fi
rm -rf "$work" "$plain" "$gzip" "$br"
[ -d "$folder" ] || exit 0
trap '[ $? -eq 0 ] || echo "The files could not be prepared, and are served as they are" >&2; rm -rf "$work"' EXIT
mkdir -p "$work"
cd "$folder"
# In a ConfigMap's volume, the visible names are links into this folder.
[ ! -L ..data ] || cd ..data
if [ "$job" = link ]; then
    list f | head -n $max_files >"$work/files"
    make_folders "$gzip" "$br"
    link_shipped_twins "$folder"
    exit
fi
copy
cd "$plain"
if list_text | awk '{ bytes += $1 } END { exit NR > 500 || bytes > 8 * 1048576 }'; then compress; fi
