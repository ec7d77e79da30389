# Adds lines of the log format `ngi_requests` to the counts in `metrics`, and writes the sums to `next-metrics`.
#
# It also prints one line, which reconcile/request_counts.py reads in the container's log. That has the batch's number,
# and after each tab the counts for one second and one route:
#
#     TIME REVISION REQUESTS 404S 5XXS BUCKET:COUNT,... HOST/ROUTE

BEGIN {
    FS = "\t"
    REQUESTS = "nginx_installer_site_requests_total"
    DURATION = "nginx_installer_site_request_duration_seconds"
    BYTES = "nginx_installer_site_response_bytes_total"
    BUCKETS = split("0.001 0.005 0.01 0.025 0.05 0.1 0.25 0.5 1 2.5 5 10 +Inf", bound, " ")
    # A backend may answer with any code that a visitor asks for. The others count by their class, as 4xx.
    KNOWN_CODES = "^(101|20[0-8]|30[0-478]|40[0-9]|41[0-8]|42[1-9]|431|444|451|49[4-9]|50[0-8]|511)$"
    # A pod that takes changes in place would otherwise collect the series of every revision.
    SECONDS_TO_KEEP_A_REVISION = 3600
}

# Only this runs for each request. Most lines of one second differ in nothing but their size.
{
    alike[$2]++
    sizes[$2] += $1
    characters += length($0)
}

END {
    # The last line is the one that count-requests.sh has ended.
    if ($0 !~ /\.$/) exit 1
    alike[$2]--
    sizes[$2] -= $1
    offset += characters - length($0) + NR - 1

    read_metrics()
    for (line in alike) if (alike[line]) count(line, alike[line], sizes[line])
    write_metrics()
    report()
}

function read_metrics(    line, word, family) {
    while ((getline line <"metrics") > 0) {
        split(line, word, " ")
        if (line ~ /^# seen /) seen[word[3]] = word[4]
        if (line ~ /^# TYPE /) family = word[3]
        if (line !~ /^#/ && match(line, / [^ ]*$/)) add(family, substr(line, 1, RSTART - 1), substr(line, RSTART + 1))
    }
}

function add(family, series, amount) {
    if (!(series in total)) in_order[family, ++members[family]] = series
    total[series] += amount
}

function count(line, requests, size,    word, time, seconds, code, revision, place, labels, row, i, bucket) {
    # A full disk may leave the start of one line joined to the next. No route has the `?` that ends a whole one.
    if (!match(line, /^[-0-9T:+]+ [0-9]+\.[0-9]+ [0-9][0-9][0-9] [0-9a-f]+ /) || line !~ /[?]$/) return
    place = substr(line, RLENGTH + 1, length(line) - RLENGTH - 1)
    split(line, word, " ")
    time = word[1]; seconds = word[2] + 0; code = word[3] ""; revision = word[4] ""
    if (code !~ KNOWN_CODES) code = substr(code, 1, 1) "xx"
    labels = "{host=\"" substr(place, 1, index(place, "/") - 1) "\",route=\"" substr(place, index(place, "/")) "\""

    seen[revision] = now
    add(REQUESTS, REQUESTS labels ",code=\"" code "\",revision=\"" revision "\"}", requests)
    add(BYTES, BYTES labels "}", size)
    row = time " " revision SUBSEP place
    row_requests[row] += requests
    if (code == "404") row_not_found[row] += requests
    if (code ~ /^5/) row_errors[row] += requests

    # How long a WebSocket stays open says nothing about speed.
    if (code == "101") return
    for (bucket = 1; bucket < BUCKETS && seconds > bound[bucket] + 0; bucket++) continue
    for (i = 1; i <= BUCKETS; i++) add(DURATION, DURATION "_bucket" labels ",le=\"" bound[i] "\"}", i < bucket ? 0 : requests)
    add(DURATION, DURATION "_sum" labels "}", seconds * requests)
    add(DURATION, DURATION "_count" labels "}", requests)
    row_bucket[row, bucket] += requests
}

function write_metrics(    revision) {
    printf "# read %s %.0f %s\n", number, offset, batch >"next-metrics"
    for (revision in seen) if (is_recent(revision)) print "# seen " revision " " seen[revision] >"next-metrics"
    write_family(REQUESTS, "counter", "Requests that nginx has answered")
    write_family(DURATION, "histogram", "From the first byte of a request to the last of its response")
    write_family(BYTES, "counter", "Bytes in the bodies of responses")
    if (close("next-metrics")) exit 1
}

function is_recent(revision) {
    return now - seen[revision] < SECONDS_TO_KEEP_A_REVISION
}

function write_family(family, type, help,    i, series) {
    print "# HELP " family " " help "\n# TYPE " family " " type >"next-metrics"
    for (i = 1; i <= members[family]; i++) {
        series = in_order[family, i]
        if (match(series, /revision="[0-9a-f]*"[}]$/) && !is_recent(substr(series, RSTART + 10, RLENGTH - 12))) continue
        printf (series ~ /^[a-z_]*_sum/ ? "%s %.3f\n" : "%s %.0f\n"), series, total[series] >"next-metrics"
    }
}

function report(    row, half, buckets, i) {
    printf "%s", batch
    for (row in row_requests) {
        split(row, half, SUBSEP)
        buckets = ""
        for (i = 1; i <= BUCKETS; i++) if ((row, i) in row_bucket) buckets = buckets "," bound[i] ":" row_bucket[row, i]
        printf "\t%s %d %d %d %s %s", half[1], row_requests[row], row_not_found[row], row_errors[row], substr(buckets, 2), half[2]
    }
    printf "\n"
}
