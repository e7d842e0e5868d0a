// Sorting many messages into inboxes: a stable sort by row location, in four parallel passes.
//
//   pass         by       reads                 writes
//   1 locate     page     targets, records      each message's location; the page's least and most
//   2 count      block    locations             how many the block has for each bucket
//                         here, prefix sums turn those counts into places
//   3 scatter    block    locations, payloads   entries, bucket by bucket
//   4 order      bucket   its entries           its payloads by row, then its recipients
//
// A page is a range of the messages, and a block is a range of pages. An entry is a location, and
// then a small payload or else the message's index. The buckets divide only the span of rows that
// have messages, so a crowd that sends to one chunk is still shared out.
//
// Every array is cut by page or by bucket, so it fits in the memory that the posts have left. The
// payloads then take the memory of the locations, and a bucket's recipients that of its entries.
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
    MOST_PAGE_MESSAGES = 1 << 13,
    ITEMS_PER_THREAD = 4,
    // A block has this many messages for each bucket, so that the prefix sums are a small part.
    MESSAGES_PER_COUNT = 8,
    MOST_CARRIED = 16, // bytes of payload in an entry
    RECORDS_AHEAD = 48,
    // What each pass takes for a message.
    LOCATE_NS = 3,
    SPARSE_LOCATE_NS = 12, // if few messages share a cache line of records
    COUNT_NS = 1,
    SCATTER_NS = 2,
    ORDER_NS = 4,
};

static const uint32_t NO_LOCATION = UINT32_MAX;

typedef struct location_page {
    uint32_t *locations;
    uint32_t first, count; // of the messages
    uint32_t least, most;
} location_page;

typedef struct sort_job {
    const weft_world *world;
    const wf_type *type;
    weft_messages messages;
    uint32_t carried; // bytes of payload in an entry; zero if it has the index
    wf_inboxes sorted;

    wf_region temporary; // holds these until pass 3 is done
    location_page *pages;
    uint32_t *places; // by block and bucket
    uint32_t page_count, block_count;
} sort_job;

WF_INLINE size_t entry_size(size_t carried) {
    return sizeof(uint32_t) + WF_MAX(carried, sizeof(uint32_t));
}

_Static_assert(sizeof(wf_recipient) == 2 * sizeof(uint32_t), "a recipient must fit an entry");

static void locate(uint32_t begin, uint32_t end, void *user) {
    const sort_job *job = user;
    const weft_world *world = job->world;
    uint32_t records = wf_store_of(world)->table.used;
    for (location_page *page = job->pages + begin; page < job->pages + end; page++) {
        const weft_entity *targets = job->messages.targets + page->first;
        uint32_t *restrict locations = page->locations;
        uint32_t least = NO_LOCATION, most = 0;
        for (size_t i = 0, count = page->count; i < count; i++) {
            uint32_t ahead = (uint32_t)targets[WF_MIN(i + RECORDS_AHEAD, count - 1)].id;
            if (ahead < records) __builtin_prefetch(wf_record_at(world, ahead));
            const wf_record *record = wf_record_of(world, targets[i]);
            uint32_t location = record ? record->location : NO_LOCATION;
            locations[i] = location;
            least = WF_MIN(least, location);
            most = WF_MAX(most, record ? location : 0);
        }
        page->least = least;
        page->most = most;
    }
}

static const location_page *first_page(const sort_job *job, uint32_t block) {
    return job->pages + (uint64_t)job->page_count * block / job->block_count;
}

// A block's places are whole cache lines, since each is one thread's.
static size_t places_stride(const sort_job *job) {
    return wf_round_up(job->sorted.bucket_count, WF_LINE / sizeof(uint32_t));
}

static void count(uint32_t begin, uint32_t end, void *user) {
    const sort_job *job = user;
    uint32_t base = job->sorted.base, shift = job->sorted.shift;
    for (uint32_t block = begin; block < end; block++) {
        uint32_t *counts = job->places + block * places_stride(job);
        memset(counts, 0, job->sorted.bucket_count * sizeof *counts);
        const location_page *page = first_page(job, block), *last = first_page(job, block + 1);
        for (; page < last; page++)
            for (const uint32_t *at = page->locations, *stop = at + page->count; at < stop; at++)
                if (*at != NO_LOCATION) counts[(*at - base) >> shift]++;
    }
}

// Until pass 4, a bucket's count is that of its entries.
static void sum_counts(const sort_job *job) {
    uint32_t bucket_count = job->sorted.bucket_count;
    uint32_t *restrict totals = job->places + job->block_count * places_stride(job);
    memset(totals, 0, bucket_count * sizeof *totals);
    for (uint32_t block = 0; block < job->block_count; block++) {
        uint32_t *restrict places = job->places + block * places_stride(job);
        for (uint32_t i = 0; i < bucket_count; i++) {
            uint32_t before = totals[i];
            totals[i] += places[i];
            places[i] = before;
        }
    }
    for (uint32_t i = 0; i < bucket_count; i++)
        job->sorted.buckets[i] = (wf_inbox_bucket){.count = totals[i]};
}

WF_INLINE void scatter_page(const sort_job *job, location_page page, uint32_t *places,
                            size_t carried) {
    const wf_inbox_bucket *buckets = job->sorted.buckets;
    const char *payloads = job->messages.data;
    uint32_t base = job->sorted.base, shift = job->sorted.shift;
    for (uint32_t i = 0, index = page.first; i < page.count; i++, index++) {
        uint32_t location = page.locations[i], bucket = (location - base) >> shift;
        if (location == NO_LOCATION) continue;
        char *entry = (char *)buckets[bucket].recipients + places[bucket]++ * entry_size(carried);
        // The processor does not follow as many streams as there are buckets.
        __builtin_prefetch(entry + WF_LINE, 1);
        memcpy(entry, &location, sizeof location);
        if (carried)
            memcpy(entry + sizeof location, payloads + index * carried, carried);
        else
            memcpy(entry + sizeof location, &index, sizeof index);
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
    const wf_inboxes *inboxes = &job->sorted;
    wf_inbox_bucket *bucket = &inboxes->buckets[index];
    if (bucket->count == 0) return;
    size_t stride = entry_size(carried), size = carried ? carried : job->type->size;
    const char *entries = (const char *)bucket->recipients, *end = entries + bucket->count * stride;
    const char *unsorted = job->messages.data;
    char *payloads = bucket->payloads;
    uint32_t base = inboxes->base + (index << inboxes->shift);
    uint32_t words = ((1U << inboxes->shift) + 63) / 64, place = 0, found = 0;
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
        uint32_t *places = job->places + block * places_stride(job);
        const location_page *page = first_page(job, block), *last = first_page(job, block + 1);
        for (; page < last; page++) {
            switch (job->carried) {
            case 0: scatter_page(job, *page, places, 0); break;
            case 4: scatter_page(job, *page, places, 4); break;
            case 8: scatter_page(job, *page, places, 8); break;
            case 12: scatter_page(job, *page, places, 12); break;
            default: scatter_page(job, *page, places, MOST_CARRIED); break;
            }
        }
    }
}

static void order(uint32_t begin, uint32_t end, void *user) {
    const sort_job *job = user;
    row_counts rows;
    memset(rows.counts, 0, sizeof rows.counts[0] << job->sorted.shift);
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
    return threads == 1 ? 1 : threads * ITEMS_PER_THREAD;
}

static void run_pass(sort_job *job, uint32_t items, uint64_t ns_each, weft_range_fn *pass) {
    wf_spread(job->world, items, job->messages.count * ns_each, pass, job);
}

static void *take(const sort_job *job, wf_region *region, size_t size, size_t align) {
    return wf_region_take(&job->world->bus->pool, region, size, align);
}

static bool find_locations(sort_job *job) {
    uint32_t total = job->messages.count;
    bool sparse = total < wf_store_of(job->world)->table.used / (WF_LINE / sizeof(wf_record));
    uint32_t ns = sparse ? SPARSE_LOCATE_NS : LOCATE_NS;
    uint32_t length = WF_MIN((total - 1) / items_for(job, ns) + 1, MOST_PAGE_MESSAGES);
    job->page_count = (total - 1) / length + 1;
    job->pages = take(job, &job->temporary, job->page_count * sizeof(location_page), 1);
    if (!job->pages) return false;
    for (uint32_t i = 0; i < job->page_count; i++) {
        location_page *page = &job->pages[i];
        *page = (location_page){.first = i * length, .count = WF_MIN(total - i * length, length)};
        page->locations = take(job, &job->temporary, page->count * sizeof(uint32_t), 1);
        if (!page->locations) return false;
    }
    run_pass(job, job->page_count, ns, locate);
    return true;
}

// There are no buckets if no target is alive.
static void choose_buckets(sort_job *job) {
    uint32_t least = NO_LOCATION, most = 0, wanted = items_for(job, ORDER_NS);
    for (uint32_t i = 0; i < job->page_count; i++) {
        least = WF_MIN(least, job->pages[i].least);
        most = WF_MAX(most, job->pages[i].most);
    }
    if (least == NO_LOCATION) return;
    uint32_t shift = MOST_SHIFT, span = most - least;
    while (shift > 0 && ((span >> shift) + 1 < wanted || span >> (shift - 1) == 0)) shift--;
    job->sorted = (wf_inboxes){.bucket_count = (span >> shift) + 1, .base = least, .shift = shift};
}

static bool fill_buckets(sort_job *job, wf_region *region) {
    uint32_t bucket_count = job->sorted.bucket_count;
    job->block_count = WF_MIN(items_for(job, SCATTER_NS), job->page_count);
    if (job->world->mode != WEFT_MODE_EAGER)
        job->block_count =
            WF_MIN(job->block_count, job->messages.count / bucket_count / MESSAGES_PER_COUNT + 1);
    job->places = take(job, &job->temporary,
                       (job->block_count + 1) * places_stride(job) * sizeof(uint32_t), 1);
    if (!job->places) return false;
    job->sorted.buckets = take(job, region, bucket_count * sizeof(wf_inbox_bucket), 1);
    if (!job->sorted.buckets) return false;
    run_pass(job, job->block_count, COUNT_NS, count);
    sum_counts(job);
    for (uint32_t i = 0; i < bucket_count; i++) {
        wf_inbox_bucket *bucket = &job->sorted.buckets[i];
        if (bucket->count == 0) continue;
        // The extra line is for prefetching past the last entry.
        bucket->recipients =
            take(job, region, bucket->count * entry_size(job->carried) + WF_LINE, 1);
        if (!bucket->recipients) return false;
    }
    run_pass(job, job->block_count, SCATTER_NS, scatter);
    return true;
}

static bool order_buckets(sort_job *job, wf_region *region) {
    for (uint32_t i = 0; i < job->sorted.bucket_count; i++) {
        wf_inbox_bucket *bucket = &job->sorted.buckets[i];
        if (bucket->count == 0) continue;
        bucket->payloads =
            take(job, region, (size_t)bucket->count * job->type->size, job->type->align);
        if (!bucket->payloads) return false;
    }
    run_pass(job, job->sorted.bucket_count, ORDER_NS, order);
    return true;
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
    sort_job job = {world, type, messages};
    job.carried = type->size <= MOST_CARRIED && type->size % 4 == 0 ? type->size : 0;
    bool done = find_locations(&job);
    if (done) choose_buckets(&job);
    if (done && job.sorted.bucket_count > 0) done = fill_buckets(&job, region);
    wf_region_release(&world->bus->pool, &job.temporary);
    wf_inboxes *inboxes =
        done && order_buckets(&job, region) ? take(&job, region, sizeof *inboxes, 1) : NULL;
    if (inboxes) *inboxes = job.sorted;
    return inboxes;
}
