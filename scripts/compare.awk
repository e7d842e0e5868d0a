# The table of ./dev compare. usage: awk -f compare.awk PAST-LINES TODAY-LINES
# Exits with 1 if a checksum or hash differs, or if a count of instructions grew by more than 3%.

BEGIN {
    MOST_INSTRUCTIONS = 1.03
    unit_count = split("instructions ns bytes frame_ms_median frame_ms", units, " ")
}

function field(name,    at, text) {
    at = index($0, "\"" name "\":")
    if (at == 0) return ""
    text = substr($0, at + length(name) + 3)
    sub(/[,}].*/, "", text)
    gsub(/[ "]/, "", text)
    return text == "null" ? "" : text
}

function median(side, key,    count, i, j, sorted, value) {
    count = seen[side, key]
    for (i = 1; i <= count; i++) {
        value = figures[side, key, i]
        for (j = i; j > 1 && sorted[j - 1] > value; j--) sorted[j] = sorted[j - 1]
        sorted[j] = value
    }
    return (sorted[int((count + 1) / 2)] + sorted[int(count / 2) + 1]) / 2
}

function figure(value) {
    return sprintf(value >= 1000 ? "%.0f" : "%.4g", value)
}

{
    side = FILENAME == ARGV[1] ? "past" : "today"
    for (u = 1; u <= unit_count && field(units[u]) == ""; u++) continue
    if (u > unit_count) next
    key = sprintf("%-22s %9s %7s  %-12s", field("case") field("sample"), field("n") field("count"),
                  field("threads"), units[u] ~ /^frame_ms/ ? "ms a frame" : units[u])
    if (!(key in unit)) keys[++key_count] = key
    unit[key] = units[u]
    figures[side, key, ++seen[side, key]] = field(units[u]) + 0
    result = "=" field("checksum") field("hash")
    if (!(key in results)) results[key] = result
    if (results[key] != result) differs[key] = 1
}

END {
    printf "%-22s %9s %7s  %-12s %12s %12s %14s\n", "case", "n", "threads", "unit", "release", "today",
           "today/release"
    for (k = 1; k <= key_count; k++) {
        key = keys[k]
        past = median("past", key)
        today = median("today", key)
        note = key in differs ? "  ANOTHER RESULT" : ""
        if (unit[key] == "instructions" && past > 0 && today > past * MOST_INSTRUCTIONS) note = note "  SLOWER"
        faults += note != ""
        both = past > 0 && today > 0
        printf "%s %12s %12s %14s%s\n", key, seen["past", key] ? figure(past) : "-",
               seen["today", key] ? figure(today) : "-", both ? sprintf("%.3f", today / past) : "-", note
    }
    if (key_count == 0) print "nothing was measured"
    exit faults > 0 || key_count == 0
}
