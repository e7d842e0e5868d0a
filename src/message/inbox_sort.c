// Sorting many messages into inboxes: a stable sort by row location, in four parallel passes.
//
//   pass         by       reads                 writes
//   1 locate     block    targets, records      each message's location; the block's least and most
//   2 count      block    locations             how many the block has for each bucket
//                         here, prefix sums turn those counts into places
//   3 scatter    block    locations, payloads   entries, bucket by bucket
//   4 order      bucket   its entries           its payloads by row, then its recipients
//
// A block is a range of the messages. An entry is a location, and then a small payload or else the
// message's index. To save memory, the payloads overwrite the locations, and a bucket's recipients
// overwrite its entries. The buckets divide only the span of rows that have messages, so a crowd
// that sends to one chunk is still shared out.
#include "message/inbox_sort.h"

#include "core/spread.h"

enum {
    // A bucket's counters must fit the first-level cache, and the stack.
    MOST_SHIFT = 12,
    BUCKET_ROWS = 1 << MOST_SHIFT,
    // Below this many messages, and this many more for each chunk, buckets cost more than they
    // save.
    FEW_MESSAGES = 256,
    FEW_PER_CHUNK = 2,
    MOST_BLOCKS = 256,
    ITEMS_PER_THREAD = 4,
    // A block has this many messages for each bucket, so that the prefix sums are a small part.
    MESSAGES_PER_COUNT = 8,
    MOST_CARRIED = 16, // bytes of payload in an entry
    RECORDS_AHEAD = 48,
    // What each pass takes for a message.
    LOCATE_NS = 3,
    COUNT_NS = 1,
    SCATTER_NS = 2,
    ORDER_NS = 4,
};

static const uint32_t NO_LOCATION = UINT32_MAX;

typedef struct sort_job {
    const weft_world *world;
    weft_messages messages;
    wf_inboxes *inboxes;
    uint32_t carried; // bytes of payload in an entry; zero if it has the index
    uint32_t blocks;
    uint32_t *locations;
    char *entries;
    uint32_t *places; // by block and bucket; counted from the bucket's first
    uint32_t least[MOST_BLOCKS], most[MOST_BLOCKS];
} sort_job;

WF_INLINE size_t entry_size(size_t carried) {
    return sizeof(uint32_t) + WF_MAX(carried, sizeof(uint32_t));
}

_Static_assert(sizeof(wf_recipient) == 2 * sizeof(uint32_t), "a recipient must fit an entry");

static uint32_t block_start(const sort_job *job, uint32_t block) {
    return (uint32_t)((uint64_t)job->messages.count * block / job->blocks);
}

static void locate(uint32_t begin, uint32_t end, void *user) {
    sort_job *job = user;
    const weft_world *world = job->world;
    const weft_entity *targets = job->messages.targets;
    uint32_t *restrict locations = job->locations;
    uint32_t records = wf_store_of(world)->table.used;
    for (uint32_t block = begin; block < end; block++) {
        uint32_t least = NO_LOCATION, most = 0;
        for (size_t i = block_start(job, block), last = block_start(job, block + 1); i < last;
             i++) {
            uint32_t ahead = (uint32_t)targets[WF_MIN(i + RECORDS_AHEAD, last - 1)].id;
            if (ahead < records) __builtin_prefetch(wf_record_at(world, ahead));
            const wf_record *record = wf_record_of(world, targets[i]);
            uint32_t location = record ? record->location : NO_LOCATION;
            locations[i] = location;
            least = WF_MIN(least, location);
            most = WF_MAX(most, record ? location : 0);
        }
        job->least[block] = least;
        job->most[block] = most;
    }
}

// Rows of `places` are whole cache lines, since each is one thread's.
static size_t places_stride(const sort_job *job) {
    return wf_round_up(job->inboxes->bucket_count, WF_LINE / sizeof(uint32_t));
}

static void count(uint32_t begin, uint32_t end, void *user) {
    const sort_job *job = user;
    const uint32_t *locations = job->locations;
    uint32_t base = job->inboxes->base, shift = job->inboxes->shift;
    for (uint32_t block = begin; block < end; block++) {
        uint32_t *counts = job->places + block * places_stride(job);
        memset(counts, 0, job->inboxes->bucket_count * sizeof *counts);
        for (uint32_t i = block_start(job, block), last = block_start(job, block + 1); i < last;
             i++)
            if (locations[i] != NO_LOCATION) counts[(locations[i] - base) >> shift]++;
    }
}

// Until pass 4, a bucket's count is that of its entries.
static void sum_counts(const sort_job *job) {
    wf_inbox_bucket *buckets = job->inboxes->buckets;
    uint32_t bucket_count = job->inboxes->bucket_count;
    uint32_t *restrict totals = job->places + job->blocks * places_stride(job);
    memset(totals, 0, bucket_count * sizeof *totals);
    for (uint32_t block = 0; block < job->blocks; block++) {
        uint32_t *restrict places = job->places + block * places_stride(job);
        for (uint32_t i = 0; i < bucket_count; i++) {
            uint32_t before = totals[i];
            totals[i] += places[i];
            places[i] = before;
        }
    }
    for (uint32_t i = 0, first = 0; i < bucket_count; first += totals[i++]) {
        char *entries = job->entries + first * entry_size(job->carried);
        buckets[i] = (wf_inbox_bucket){(wf_recipient *)entries, totals[i], first};
    }
}

WF_INLINE void scatter_block(const sort_job *job, uint32_t block, size_t carried) {
    const wf_inboxes *inboxes = job->inboxes;
    const uint32_t *locations = job->locations;
    const char *payloads = job->messages.data;
    char *entries = job->entries;
    uint32_t base = inboxes->base, shift = inboxes->shift;
    uint32_t *places = job->places + block * places_stride(job);
    for (uint32_t i = 0; i < inboxes->bucket_count; i++) places[i] += inboxes->buckets[i].first;
    for (uint32_t i = block_start(job, block), last = block_start(job, block + 1); i < last; i++) {
        uint32_t location = locations[i];
        if (location == NO_LOCATION) continue;
        char *entry = entries + places[(location - base) >> shift]++ * entry_size(carried);
        // The processor does not follow as many streams as there are buckets.
        __builtin_prefetch(entry + WF_LINE, 1);
        memcpy(entry, &location, sizeof location);
        if (carried)
            memcpy(entry + sizeof location, payloads + i * carried, carried);
        else
            memcpy(entry + sizeof location, &i, sizeof i);
    }
}

/// For each row of a bucket, and zeroed between buckets. Only the rows that have messages are
/// visited, so a sparse bucket is cheap.
typedef struct row_counts {
    uint32_t counts[BUCKET_ROWS];
    uint64_t used[BUCKET_ROWS / 64];
} row_counts;

WF_INLINE uint32_t word_at(const char *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

WF_INLINE void order_bucket(const sort_job *job, uint32_t index, row_counts *rows, size_t carried) {
    const wf_inboxes *inboxes = job->inboxes;
    wf_inbox_bucket *bucket = &inboxes->buckets[index];
    if (bucket->count == 0) return;
    size_t stride = entry_size(carried), size = carried ? carried : inboxes->size;
    const char *entries = (const char *)bucket->recipients, *end = entries + bucket->count * stride;
    const char *unsorted = job->messages.data;
    char *payloads = inboxes->payloads;
    uint32_t base = inboxes->base + (index << inboxes->shift);
    uint32_t words = ((1U << inboxes->shift) + 63) / 64, place = bucket->first, found = 0;
    for (const char *entry = entries; entry < end; entry += stride) {
        uint32_t row = word_at(entry) - base;
        rows->counts[row]++;
        rows->used[row / 64] |= 1ULL << (row % 64);
    }
    for (uint32_t word = 0; word < words; word++)
        for (uint64_t bits = rows->used[word]; bits; bits &= bits - 1) {
            uint32_t *counter = &rows->counts[word * 64 + (uint32_t)__builtin_ctzll(bits)];
            uint32_t first = place;
            place += *counter;
            *counter = first;
        }
    for (const char *entry = entries; entry < end; entry += stride) {
        char *to = payloads + rows->counts[word_at(entry) - base]++ * size;
        if (carried)
            memcpy(to, entry + sizeof(uint32_t), carried);
        else
            wf_copy(to, unsorted + word_at(entry + sizeof(uint32_t)) * size, size);
    }
    wf_recipient *recipients = bucket->recipients;
    for (uint32_t word = 0; word < words; rows->used[word++] = 0)
        for (uint64_t bits = rows->used[word]; bits; bits &= bits - 1) {
            uint32_t row = word * 64 + (uint32_t)__builtin_ctzll(bits);
            recipients[found++] = (wf_recipient){base + row, rows->counts[row]};
            rows->counts[row] = 0;
        }
    bucket->count = found;
}

// These two switches give each size of entry a loop with constant copies.
static void scatter(uint32_t begin, uint32_t end, void *user) {
    const sort_job *job = user;
    for (uint32_t block = begin; block < end; block++) {
        switch (job->carried) {
        case 0: scatter_block(job, block, 0); break;
        case 4: scatter_block(job, block, 4); break;
        case 8: scatter_block(job, block, 8); break;
        case 12: scatter_block(job, block, 12); break;
        default: scatter_block(job, block, MOST_CARRIED); break;
        }
    }
}

static void order(uint32_t begin, uint32_t end, void *user) {
    const sort_job *job = user;
    row_counts rows;
    memset(rows.counts, 0, sizeof rows.counts[0] << job->inboxes->shift);
    memset(rows.used, 0, sizeof rows.used);
    for (uint32_t index = begin; index < end; index++) {
        switch (job->carried) {
        case 0: order_bucket(job, index, &rows, 0); break;
        case 4: order_bucket(job, index, &rows, 4); break;
        case 8: order_bucket(job, index, &rows, 8); break;
        case 12: order_bucket(job, index, &rows, 12); break;
        default: order_bucket(job, index, &rows, MOST_CARRIED); break;
        }
    }
}

// How many items a pass over the messages should have.
static uint32_t items_for(const sort_job *job, uint64_t ns_each) {
    uint32_t threads = wf_spread_threads(job->world, job->messages.count * ns_each);
    return threads == 1 ? 1 : WF_MIN(threads * ITEMS_PER_THREAD, MOST_BLOCKS);
}

static void run_pass(sort_job *job, uint32_t items, uint64_t ns_each, weft_range_fn *pass) {
    wf_spread(job->world, items, job->messages.count * ns_each, pass, job);
}

// There are no buckets if no target is alive.
static void choose_buckets(const sort_job *job) {
    wf_inboxes *inboxes = job->inboxes;
    uint32_t least = NO_LOCATION, most = 0, wanted = items_for(job, ORDER_NS);
    for (uint32_t block = 0; block < job->blocks; block++) {
        least = WF_MIN(least, job->least[block]);
        most = WF_MAX(most, job->most[block]);
    }
    if (least == NO_LOCATION) return;
    uint32_t shift = MOST_SHIFT;
    while (shift > 0 && ((most - least) >> shift) + 1 < wanted) shift--;
    while (shift > 0 && (most - least) >> (shift - 1) == 0) shift--;
    inboxes->base = least;
    inboxes->shift = shift;
    inboxes->bucket_count = ((most - least) >> shift) + 1;
}

static bool take_tables(sort_job *job, wf_region *region) {
    wf_inboxes *inboxes = job->inboxes;
    uint32_t most_blocks = job->messages.count / inboxes->bucket_count / MESSAGES_PER_COUNT;
    job->blocks = items_for(job, SCATTER_NS);
    if (job->world->mode != WEFT_MODE_EAGER) job->blocks = WF_MIN(job->blocks, most_blocks + 1);
    size_t places_bytes = (job->blocks + 1) * places_stride(job) * sizeof(uint32_t);
    char *tables =
        wf_region_take(&job->world->bus->pool, region,
                       places_bytes + inboxes->bucket_count * sizeof(wf_inbox_bucket), 1);
    if (!tables) return false;
    job->places = (uint32_t *)tables;
    inboxes->buckets = (wf_inbox_bucket *)(tables + places_bytes);
    return true;
}

wf_inboxes *wf_inboxes_create(const weft_world *world, const wf_type *type, size_t payload_bytes,
                              size_t work_bytes, wf_region *region, char **work) {
    size_t payloads_at = wf_round_up(sizeof(wf_inboxes), WF_MAX(type->align, WF_LINE));
    size_t work_at = wf_round_up(payloads_at + payload_bytes, WF_LINE);
    // The extra line is for prefetching past the last entry.
    char *bytes =
        wf_region_take(&world->bus->pool, region, work_at + work_bytes + WF_LINE, type->align);
    if (!bytes) return NULL;
    wf_inboxes *inboxes = (wf_inboxes *)bytes;
    *inboxes = (wf_inboxes){bytes + payloads_at, type->size};
    *work = bytes + work_at;
    return inboxes;
}

static bool are_few(const weft_world *world, uint32_t count) {
    uint32_t chunks = wf_store_of(world)->chunks.count;
    if (chunks >= WF_MAX_CHUNKS) return true; // a row could have NO_LOCATION
    return world->mode != WEFT_MODE_EAGER && count < FEW_MESSAGES + chunks * FEW_PER_CHUNK;
}

wf_inboxes *wf_inboxes_sort(const weft_world *world, const wf_type *type, weft_messages messages,
                            wf_region *region) {
    if ((uint64_t)messages.count * (type->size + entry_size(MOST_CARRIED)) > SIZE_MAX / 2)
        return NULL;
    if (are_few(world, messages.count)) return wf_inboxes_sort_few(world, type, messages, region);
    sort_job job = {world, messages};
    job.carried = type->size <= MOST_CARRIED && type->size % 4 == 0 ? type->size : 0;
    job.inboxes =
        wf_inboxes_create(world, type, messages.count * WF_MAX(type->size, sizeof(uint32_t)),
                          messages.count * entry_size(job.carried), region, &job.entries);
    if (!job.inboxes) return NULL;
    job.locations = (uint32_t *)job.inboxes->payloads;
    job.blocks = items_for(&job, LOCATE_NS);
    run_pass(&job, job.blocks, LOCATE_NS, locate);
    choose_buckets(&job);
    if (job.inboxes->bucket_count == 0) return job.inboxes;
    if (!take_tables(&job, region)) return NULL;
    run_pass(&job, job.blocks, COUNT_NS, count);
    sum_counts(&job);
    run_pass(&job, job.blocks, SCATTER_NS, scatter);
    run_pass(&job, job.inboxes->bucket_count, ORDER_NS, order);
    return job.inboxes;
}
