// The first difference between two simulations. All mail goes by the first one's cluster.
//
// Each agent's hash goes to its key's home, which finds the keys whose two sides do not cancel.
// Only the lowest of those is then fetched whole. The second one's cells go to the first one's
// owners.
#include "records.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct comparing {
    weft_cluster *a, *b;
    weft_cluster *side; ///< The one that is being walked.
    uint64_t key;       ///< The lowest that differs.
    weft_cluster_difference *out;
} comparing;

__attribute__((format(printf, 2, 3))) static void say(weft_cluster_difference *out,
                                                      const char *format, ...) {
    size_t used = strlen(out->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out->text + used, sizeof out->text - used, format, arguments);
    va_end(arguments);
}

static void found(weft_cluster_difference *out, weft_part part, const char *name) {
    out->part = part;
    snprintf(out->name, sizeof out->name, "%s", name);
}

static void say_scalar(weft_cluster_difference *out, weft_scalar scalar, const char *at) {
    if (wc_is_float(scalar))
        say(out, "%.*g", scalar == WEFT_F32 ? 9 : 17, wc_number_read(scalar, at));
    else if (wc_is_signed(scalar))
        say(out, "%" PRId64, (int64_t)wc_integer_read(scalar, at));
    else
        say(out, "%" PRIu64, wc_integer_read(scalar, at));
}

/// Names the first scalar in which two canonical values, or runs of them, differ.
static void say_values(weft_cluster_difference *out, const wc_type *type, const char *a,
                       const char *b) {
    size_t at = 0;
    while (a[at] == b[at]) at++;
    say(out, "%s", type->name);
    if (type->kind == WEFT_KIND_BUFFER) say(out, "[%zu]", at / type->size);
    weft_scalar scalar = WEFT_U8;
    size_t inside = type->hooked ? at : at % type->size;
    uint32_t f = type->hooked ? 0 : type->field_count;
    while (f > 0 && type->fields[f - 1].offset > inside) f--;
    if (f > 0) {
        const weft_field *field = &type->fields[f - 1];
        size_t size = WEFT_SCALAR_SIZE(field->scalar);
        scalar = field->scalar;
        at -= (inside - field->offset) % size;
        snprintf(out->field, sizeof out->field, "%s", field->name);
        say(out, ".%s", field->name);
        if (field->count > 1) say(out, "[%zu]", (inside - field->offset) / size);
    } else {
        say(out, ", byte %zu,", inside);
    }
    say(out, " is ");
    say_scalar(out, scalar, a + at);
    say(out, " in the first and ");
    say_scalar(out, scalar, b + at);
    say(out, " in the second");
}

/// Compares one component of the agent. Either column may be NULL.
static bool columns_differ(weft_cluster_difference *out, const wc_column *a, const wc_column *b) {
    const wc_type *type = a ? &a->type : &b->type;
    wc_value x = a ? wc_column_value(a, 0) : (wc_value){0}, y = b ? wc_column_value(b, 0) : x;
    weft_part part = WEFT_PART_VALUE;
    if (!a || !b) {
        part = WEFT_PART_COMPONENT;
        say(out, "only the %s has %s", a ? "first" : "second", type->name);
    } else if (a->enabled && b->enabled && *a->enabled != *b->enabled) {
        part = WEFT_PART_ENABLED;
        say(out, "%s is switched on in the %s only", type->name, *a->enabled ? "first" : "second");
    } else if (x.size != y.size) {
        size_t unit = type->hooked ? 1 : type->size;
        say(out, "%s has a length of %zu in the first and %zu in the second", type->name,
            x.size / unit, y.size / unit);
    } else if (x.size > 0 && memcmp(x.data, y.data, x.size) != 0) {
        say_values(out, type, x.data, y.data);
    } else {
        return false;
    }
    found(out, part, type->name);
    return true;
}

/// The column whose name is next after `after` in alphabetical order, or NULL.
static const wc_column *next_column(const wc_block *block, const char *after) {
    const wc_column *next = NULL;
    for (const wc_column *k = block->columns; k < block->columns + block->column_count; k++)
        if (strcmp(k->type.name, after) > 0 && (!next || strcmp(k->type.name, next->type.name) < 0))
            next = k;
    return next;
}

static void compare_agents(weft_cluster_difference *out, const wc_block *a, const wc_block *b) {
    say(out, "agent %" PRIu64 ": ", out->key);
    if (a->rows == 0 || b->rows == 0) {
        out->part = WEFT_PART_ENTITY;
        say(out, "only the %s has it", a->rows ? "first" : "second");
        return;
    }
    for (const char *name = "";;) {
        const wc_column *x = next_column(a, name), *y = next_column(b, name);
        if (!x && !y) break;
        int order = x && y ? strcmp(x->type.name, y->type.name) : 0;
        if (columns_differ(out, order > 0 ? NULL : x, order < 0 ? NULL : y) || !x) return;
        name = x->type.name;
    }
    out->part = WEFT_PART_ENTITY;
    say(out, "its key belongs to several agents");
}

/// Makes a failure of the second cluster's own the first one's, which all ranks will hear of.
static void take_over_failure(const comparing *k) {
    if (k->b == k->a || wc_ok(k->b)) return;
    wc_fail(k->a, k->b->failure.status, "in the second cluster, %s", k->b->failure.text);
    k->b->failure.status = WEFT_OK;
}

static void post_hashes(wc_reader record, void *user) {
    const comparing *k = user;
    wc_block block;
    uint64_t hashes[WEFT_CHUNK_ROWS];
    if (!wc_block_take(k->side, &record, &block)) return;
    wc_block_hash(&block, hashes);
    for (uint32_t row = 0; row < block.rows && wc_check_key(k->a, block.keys[row]); row++) {
        wc_entry term = {block.keys[row], k->side == k->a ? hashes[row] : 0 - hashes[row]};
        wc_put(k->a, wc_outbox(k->a, wc_home(k->a, term.key)), &term, sizeof term);
    }
}

/// Collective: the least of any rank's. UINT64_MAX stands for none.
static uint64_t least_of_all(weft_cluster *c, uint64_t own) {
    int64_t reversed = (int64_t)(~own ^ UINT64_C(1) << 63);
    return wc_greatest(c, &reversed) ? ~((uint64_t)reversed ^ UINT64_C(1) << 63) : UINT64_MAX;
}

/// WEFT_NO_KEY if no agent differs.
static uint64_t lowest_differing_key(comparing *k) {
    wc_agents_walk(k->side = k->a, post_hashes, k);
    wc_agents_walk(k->side = k->b, post_hashes, k);
    take_over_failure(k);
    wc_table sums = {0};
    uint64_t least = UINT64_MAX; // less one, so that none is the greatest
    if (wc_mail(k->a) && wc_table_reserve(k->a, &sums, WC_COUNT(wc_entry, k->a->inbox)))
        for (size_t i = 0; i < WC_COUNT(wc_entry, k->a->inbox); i++) {
            wc_entry term = WC_ITEMS(wc_entry, k->a->inbox)[i];
            wc_table_add(&sums, term.key)->value += term.value;
        }
    for (size_t i = 0; i < WC_COUNT(wc_entry, sums.entries); i++) {
        wc_entry sum = WC_ITEMS(wc_entry, sums.entries)[i];
        if (sum.value != 0 && sum.key - 1 < least) least = sum.key - 1;
    }
    wc_free(k->a, &sums.entries);
    return least_of_all(k->a, least) + 1;
}

/// Collective. Brings one side's agent to rank 0. Elsewhere, or with none, `out` gets no rows.
static void fetch_agent(comparing *k, weft_cluster *side, wc_bytes *bytes, wc_block *out) {
    for (weft_iter it = weft_query_iter(side->world, side->agents); weft_iter_next(&it);) {
        const uint64_t *keys = WEFT_CONST_COLUMN(&it.batch, uint64_t, 0);
        for (uint32_t row = 0; row < it.batch.count; row++) {
            if (keys[row] != k->key) continue;
            wc_bytes block = {0};
            if (wc_block_put(side, &block, &it.batch.entities[row], 1, WC_TO_KEEP))
                wc_put(k->a, wc_outbox(k->a, 0), block.data, block.size);
            wc_free(side, &block);
        }
    }
    take_over_failure(k);
    out->rows = out->column_count = 0;
    if (!wc_mail(k->a) || k->a->inbox.size == 0 ||
        !wc_put(k->a, bytes, k->a->inbox.data, k->a->inbox.size))
        return;
    wc_reader reader = wc_read(*bytes);
    if (wc_block_take(k->a, &reader, out)) wc_block_hash(out, &(uint64_t){0});
}

static bool agents_differ(comparing *k) {
    k->key = lowest_differing_key(k);
    if (k->key == WEFT_NO_KEY) return false;
    wc_bytes bytes[2] = {{0}};
    wc_block blocks[2];
    fetch_agent(k, k->a, &bytes[0], &blocks[0]);
    fetch_agent(k, k->b, &bytes[1], &blocks[1]);
    k->out->key = k->key;
    if (k->a->info.rank == 0) compare_agents(k->out, &blocks[0], &blocks[1]);
    wc_free(k->a, &bytes[0]);
    wc_free(k->a, &bytes[1]);
    wc_broadcast(k->a, k->out, sizeof *k->out, 0);
    return true;
}

/// Finds the second cluster's type for one of the first's list. Their layouts must be the same.
static bool match_listed(comparing *k, bool lattices, uint32_t i, wc_type types[2]) {
    const weft_cluster_desc *a = &k->a->desc, *b = &k->b->desc;
    if (!wc_type_of(k->a, lattices ? a->lattices[i].component : a->singletons[i], &types[0]))
        return false;
    weft_component twin = weft_component_find(k->b->world, types[0].name);
    for (uint32_t n = 0; n < (lattices ? k->b->lattice_count : k->b->singleton_count); n++)
        if ((lattices ? b->lattices[n].component : b->singletons[n]).id == twin.id &&
            wc_type_of(k->b, twin, &types[1]) && types[0].layout == types[1].layout)
            return true;
    return wc_fail(k->a, WEFT_ERROR_SCHEMA, "the second cluster lists no %s like the first's",
                   types[0].name);
}

static bool singletons_differ(comparing *k) {
    wc_bytes values[2] = {{0}};
    wc_type types[2];
    for (uint32_t i = 0; !k->out->part && i < k->a->singleton_count; i++) {
        if (!match_listed(k, false, i, types)) break;
        const char *a = wc_singleton_put(k->a, &values[0], &types[0]);
        const char *b = wc_singleton_put(k->b, &values[1], &types[1]);
        if (!a || !b || memcmp(a, b, types[0].size) == 0) continue;
        found(k->out, WEFT_PART_SINGLETON, types[0].name);
        say(k->out, "the singleton ");
        say_values(k->out, &types[0], a, b);
    }
    wc_free(k->a, &values[0]);
    wc_free(k->b, &values[1]);
    take_over_failure(k);
    return wc_broadcast(k->a, k->out, sizeof *k->out, 0) && k->out->part;
}

/// Keeps the lowest cell in which a patch of the second differs from the first's lattice.
static void compare_patch(comparing *k, const wc_patch *own, const wc_patch *other, char *row) {
    const weft_domain *domain = &k->a->info.domain;
    const weft_box *box = &other->box;
    size_t size = own->type.size;
    wc_canonicalise(&own->type, other->values, wc_volume(*box));
    for (uint32_t z = box->first[2]; z < box->first[2] + box->size[2]; z++)
        for (uint32_t y = box->first[1]; y < box->first[1] + box->size[1]; y++) {
            const char *theirs = wc_patch_at(domain, other, box->first[0], y, z);
            memcpy(row, wc_patch_at(domain, own, box->first[0], y, z), box->size[0] * size);
            wc_canonicalise(&own->type, row, box->size[0]);
            if (memcmp(row, theirs, box->size[0] * size) == 0) continue;
            uint32_t x = 0;
            while (memcmp(row + x * size, theirs + x * size, size) == 0) x++;
            uint64_t cell = weft_domain_cell(domain, box->first[0] + x, y, z);
            if (cell >= k->out->cell) return;
            *k->out = (weft_cluster_difference){.cell = cell};
            found(k->out, WEFT_PART_LATTICE, own->type.name);
            say(k->out, "cell (%u, %u, %u): ", box->first[0] + x, y, z);
            say_values(k->out, &own->type, row + x * size, theirs + x * size);
            return;
        }
}

static bool cells_differ(comparing *k) {
    weft_cluster *a = k->a;
    if (wc_hash_domain(&a->info.domain) != wc_hash_domain(&k->b->info.domain)) {
        k->out->part = WEFT_PART_LATTICE;
        say(k->out, "the domains differ");
        return true;
    }
    wc_bytes room = {0};
    for (uint32_t i = 0; i < a->lattice_count; i++) {
        wc_type types[2];
        wc_patch own = {0}, other;
        if (match_listed(k, true, i, types) && wc_lattice_patch(a, types[0].component, &own) &&
            wc_lattice_patch(k->b, types[1].component, &other))
            wc_patch_post(a, &other, k->b->info.owned, WC_ITEMS(weft_box, a->owned), UINT32_MAX);
        take_over_failure(k);
        char *row = wc_zeroes(a, &room, a->info.owned.size[0] * own.type.size);
        if (!wc_mail(a) || !row) continue;
        for (wc_reader reader = wc_read(a->inbox);
             reader.left > 0 && wc_patch_take(a, &reader, &a->info.domain, &other);)
            compare_patch(k, &own, &other, row);
    }
    wc_free(a, &room);
    uint64_t cell = least_of_all(a, k->out->cell);
    if (cell == WEFT_NO_GLOBAL_CELL) return false;
    uint64_t rank = least_of_all(a, cell == k->out->cell ? a->info.rank : UINT64_MAX);
    wc_broadcast(a, k->out, sizeof *k->out, (uint32_t)rank);
    return true;
}

static void compare_clocks(const comparing *k) {
    weft_world_info a = weft_world_inspect(k->a->world), b = weft_world_inspect(k->b->world);
    if (a.step == b.step && a.tick == b.tick && a.time == b.time) return;
    k->out->part = WEFT_PART_CLOCK;
    snprintf(k->out->field, sizeof k->out->field, "%s",
             a.step != b.step   ? "step"
             : a.tick != b.tick ? "tick"
                                : "time");
    say(k->out, "the first is at step %" PRIu64 ", tick %" PRIu64 " and %.17g s, ", a.step, a.tick,
        a.time);
    say(k->out, "and the second at %" PRIu64 ", %" PRIu64 " and %.17g s", b.step, b.tick, b.time);
}

weft_status weft_cluster_diff(weft_cluster *a, weft_cluster *b, weft_cluster_difference *out) {
    if (!wc_enter(a, __func__, 0)) return wc_refusal(a);
    weft_cluster_difference first = {.cell = WEFT_NO_GLOBAL_CELL};
    comparing k = {a, b, .out = &first};
    int relation = MPI_UNEQUAL;
    if (b) MPI_Comm_compare(a->comm, b->comm, &relation);
    if (!out || !b || (relation != MPI_IDENT && relation != MPI_CONGRUENT))
        wc_fail(a, WEFT_ERROR_ARGUMENT,
                "it needs two clusters on the same ranks, and a place for the result");
    else if (a->lattice_count != b->lattice_count || a->singleton_count != b->singleton_count)
        wc_fail(a, WEFT_ERROR_SCHEMA, "the clusters list other lattices or singletons");
    if (wc_agree(a) && b && a != b) {
        if (weft_cluster_end(b) != WEFT_OK) wc_fail(a, WEFT_ERROR_STATE, "the second has failed");
        if (!agents_differ(&k) && !singletons_differ(&k) && !cells_differ(&k)) compare_clocks(&k);
    }
    if (first.part == WEFT_PART_NONE) say(&first, "the simulations are the same");
    weft_status status = wc_leave(a);
    if (out) *out = status == WEFT_OK ? first : (weft_cluster_difference){0};
    return status;
}
