// Reading a checkpoint, whose bytes are not trusted. Every rank reads and checks its share of the
// pieces before any changes its world.
#include "checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_MANIFEST_BYTES = 1 << 28 };

typedef struct loading {
    weft_cluster *cluster;
    const char *folder;
    char path[PATH_MAX]; ///< Of the file that is being read.
    int file;

    wc_bytes manifest;
    const wc_manifest_head *head;
    const wc_part_entry *parts;
    weft_domain domain;
    weft_value singletons[WEFT_INLINE];
    wc_bytes entries, records;
} loading;

static bool damaged(loading *l) {
    return wc_fail(l->cluster, WEFT_ERROR_FORMAT, "it is damaged or cut short");
}

/// Puts the file's name before a failure that has come about while it was read.
static void name_file(loading *l) {
    weft_cluster *c = l->cluster;
    if (wc_ok(c)) return;
    wc_failure cause = c->failure;
    c->failure.status = WEFT_OK;
    wc_fail(c, cause.status, "%s: %s", l->path, cause.text);
}

static bool open_file(loading *l, const char *name, uint64_t *size) {
    weft_cluster *c = l->cluster;
    struct stat about;
    snprintf(l->path, sizeof l->path, "%s/%s", l->folder, name);
    l->file = open(l->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (l->file < 0 && errno == ENOENT) return wc_fail(c, WEFT_ERROR_MISSING, "it is missing");
    if (l->file < 0 || fstat(l->file, &about) != 0)
        return wc_fail(c, WEFT_ERROR_SYSTEM, "cannot open it: %s", strerror(errno));
    *size = (uint64_t)about.st_size;
    return S_ISREG(about.st_mode) || wc_fail(c, WEFT_ERROR_FORMAT, "it is not a plain file");
}

static bool read_bytes(loading *l, void *to, size_t size, uint64_t offset) {
    for (size_t done = 0; to && done < size;) {
        ssize_t some = pread(l->file, (char *)to + done, size - done, (off_t)(offset + done));
        if (some == 0) return damaged(l);
        if (some > 0)
            done += (size_t)some;
        else if (errno != EINTR)
            return wc_fail(l->cluster, WEFT_ERROR_SYSTEM, "cannot read it: %s", strerror(errno));
    }
    return to != NULL;
}

/// Checks that the next type is one of a list, and has not come before.
static bool take_listed(loading *l, wc_reader *reader, bool lattice, uint32_t *seen, wc_type *out) {
    weft_cluster *c = l->cluster;
    if (!wc_type_take(c, reader, out)) return false;
    for (uint32_t i = 0; i < (lattice ? c->lattice_count : c->singleton_count); i++) {
        weft_component listed = lattice ? c->desc.lattices[i].component : c->desc.singletons[i];
        if (listed.id != out->component.id || *seen >> i & 1) continue;
        *seen |= 1U << i;
        return true;
    }
    return wc_fail(c, WEFT_ERROR_SCHEMA, "the cluster does not list the %s %s",
                   lattice ? "lattice" : "singleton", out->name);
}

static bool take_lists(loading *l, wc_reader *reader) {
    weft_cluster *c = l->cluster;
    uint32_t singletons = 0, lattices = 0;
    wc_type type;
    for (uint32_t i = 0; i < l->head->singletons; i++) {
        if (!take_listed(l, reader, false, &singletons, &type)) return false;
        l->singletons[i] = (weft_value){type.component, wc_take(reader, 1, type.size)};
        if (!l->singletons[i].data) return damaged(l);
    }
    for (uint32_t i = 0; i < l->head->lattices; i++)
        if (!take_listed(l, reader, true, &lattices, &type)) return false;
    return (l->head->singletons == c->singleton_count && l->head->lattices == c->lattice_count) ||
           wc_fail(c, WEFT_ERROR_SCHEMA,
                   "it lacks a lattice or a singleton that the cluster lists");
}

static bool take_manifest(loading *l) {
    weft_cluster *c = l->cluster;
    wc_reader reader = wc_read(l->manifest);
    const wc_manifest_head *head = l->head = wc_take(&reader, 1, sizeof *head);
    if (!head || memcmp(head->magic, WC_MANIFEST_MAGIC, sizeof head->magic) != 0)
        return wc_fail(c, WEFT_ERROR_FORMAT, "it is not the manifest of a checkpoint");
    if (head->version > WC_FORMAT_VERSION)
        return wc_fail(c, WEFT_ERROR_VERSION, "a newer release wrote it");
    size_t words = WC_COUNT(uint64_t, l->manifest) - 1;
    l->parts = wc_take(&reader, head->parts, sizeof *l->parts);
    if (WC_ITEMS(uint64_t, l->manifest)[words] != wc_hash_bytes(head, 8 * words, 0) || !l->parts ||
        (head->step | head->tick) >> 62 || !(head->time >= 0 && head->time <= __DBL_MAX__) ||
        !(head->alpha >= 0 && (float)head->alpha < 1))
        return damaged(l);
    for (uint32_t i = 0; i < head->parts; i++)
        if (l->parts[i].pieces > UINT32_MAX) return damaged(l);
    for (int axis = 0; axis < 3; axis++) {
        l->domain.size[axis] = head->size[axis];
        l->domain.cells[axis] = head->cells[axis];
        l->domain.wraps[axis] = head->wraps[axis] != 0;
    }
    if (!take_lists(l, &reader) || !wc_domain_complete(c, &l->domain)) return false;
    return (l->domain.size[2] > 0) == (c->info.domain.size[2] > 0) ||
           wc_fail(c, WEFT_ERROR_SCHEMA, "its domain has another number of dimensions");
}

/// Collective. Rank 0 reads it for all.
static bool read_manifest(loading *l) {
    weft_cluster *c = l->cluster;
    uint64_t size = 0;
    if (c->info.rank == 0) {
        if (open_file(l, WC_MANIFEST, &size) && (size <= MOST_MANIFEST_BYTES || damaged(l)))
            read_bytes(l, wc_grow(c, &l->manifest, size), size, 0);
        if (l->file >= 0) close(l->file);
        name_file(l);
    }
    if (!wc_broadcast(c, &size, sizeof size, 0)) return false;
    if (c->info.rank != 0) wc_grow(c, &l->manifest, size);
    if (!wc_broadcast(c, l->manifest.data, size, 0)) return false;
    snprintf(l->path, sizeof l->path, "%s/%s", l->folder, WC_MANIFEST);
    bool good = take_manifest(l);
    name_file(l);
    return good;
}

static bool read_piece(loading *l, wc_piece_entry piece, uint64_t part_size) {
    weft_cluster *c = l->cluster;
    if (piece.size > part_size || piece.offset > part_size || piece.size % 8) return damaged(l);
    wc_reader reader = {wc_grow(c, &l->records, piece.size), piece.size};
    if (!read_bytes(l, reader.at, piece.size, piece.offset)) return false;
    if (wc_hash_bytes(reader.at, piece.size, 0) != piece.checksum) return damaged(l);
    wc_block block;
    wc_patch patch;
    while (wc_ok(c) && reader.left > 0) {
        if (wc_patch_is_next(&reader))
            wc_patch_take(c, &reader, &l->domain, &patch);
        else
            wc_block_take(c, &reader, &block);
    }
    return wc_ok(c);
}

/// Checks a part that is open, and reads its pieces from `first` up to `end`.
static bool read_pieces(loading *l, uint32_t part, uint64_t size, uint64_t first, uint64_t end) {
    weft_cluster *c = l->cluster;
    wc_part_entry entry = l->parts[part];
    wc_part_head head, expected = {WC_PART_MAGIC, l->head->id, part};
    if (!read_bytes(l, &head, sizeof head, 0)) return false;
    if (memcmp(&head, &expected, sizeof head) != 0)
        return wc_fail(c, WEFT_ERROR_FORMAT, "it is foreign: not part %u of this checkpoint", part);
    uint64_t listed = entry.pieces * sizeof(wc_piece_entry);
    if (size != entry.size || listed > size) return damaged(l);
    wc_piece_entry *pieces = wc_zeroes(c, &l->entries, listed);
    if (!read_bytes(l, pieces, listed, size - listed)) return false;
    if (wc_hash_bytes(pieces, listed, 0) != entry.checksum) return damaged(l);
    while (first < end && read_piece(l, pieces[first], size)) first++;
    return wc_ok(c);
}

static void read_share(loading *l) {
    weft_cluster *c = l->cluster;
    uint64_t total = 0, ranks = c->info.ranks, rank = c->info.rank;
    for (uint32_t part = 0; part < l->head->parts; part++) total += l->parts[part].pieces;
    uint64_t each = total / ranks, spare = total % ranks;
    uint64_t first = rank * each + (rank < spare ? rank : spare),
             end = first + each + (rank < spare);
    uint64_t before = 0;
    for (uint32_t part = 0; wc_ok(c) && part < l->head->parts; before += l->parts[part++].pieces) {
        uint64_t after = before + l->parts[part].pieces, size = 0;
        uint64_t from = first > before ? first : before, to = end < after ? end : after;
        // An empty part must be there too, so one rank looks for it.
        if (from >= to && (after > before || part % ranks != rank)) continue;
        char name[WC_PART_NAME];
        wc_part_name(name, l->head->generation, part);
        if (open_file(l, name, &size))
            read_pieces(l, part, size, from - before, from < to ? to - before : 0);
        if (l->file >= 0) close(l->file);
        name_file(l);
    }
}

/// Spawns the blocks here, wherever they belong, or else posts the patches to those that hold them.
static void use_records(loading *l, bool patches) {
    weft_cluster *c = l->cluster;
    wc_block block;
    wc_patch patch;
    for (wc_reader reader = wc_read(l->records); wc_ok(c) && reader.left > 0;) {
        if (!wc_patch_is_next(&reader)) {
            if (wc_block_take(c, &reader, &block) && !patches) wc_block_spawn(c, &block, false);
        } else if (wc_patch_take(c, &reader, &l->domain, &patch) && patches) {
            wc_patch_post(c, &patch, patch.box, WC_ITEMS(weft_box, c->held), UINT32_MAX);
        }
    }
}

static void replace(loading *l) {
    weft_cluster *c = l->cluster;
    const wc_manifest_head *head = l->head;
    c->changing = true;
    c->broken = false;
    wc_routes_clear(c);
    wc_copies_destroy(c);
    wc_check(c, weft_bulk_destroy(c->world, c->agents), "destroying the agents");
    wc_check(c, weft_bulk_destroy(c->world, c->strays), "destroying the agents");
    for (const weft_value *s = l->singletons; s < l->singletons + head->singletons; s++)
        wc_check(c, weft_singleton_set(c->world, s->component, s->data, 0), "setting a singleton");
    weft_clock_desc clock = {head->step, head->tick, head->time, (float)head->alpha};
    wc_check(c, weft_clock_set(c->world, &clock), "setting the clock");
    c->info.domain = l->domain;
    wc_borders_even(c);
    use_records(l, false);
    if (c->desc.balance_every && c->info.ranks > 1 && !wc_borders_balance(c)) wc_borders_even(c);
    wc_borders_apply(c);
    wc_lattices_reset(c);
    use_records(l, true);
    wc_free(c, &l->records);
    wc_agents_move(c);
}

weft_status weft_cluster_load(weft_cluster *c, const char *folder) {
    if (!wc_enter(c, __func__, WC_BETWEEN_STEPS)) return wc_refusal(c);
    if (!folder) wc_fail(c, WEFT_ERROR_ARGUMENT, "it needs the name of a folder");
    loading l = {c, folder};
    bool readable = wc_agree(c) && read_manifest(&l);
    if (readable) read_share(&l);
    if (wc_agree(c) && readable) replace(&l);
    wc_free(c, &l.manifest);
    wc_free(c, &l.entries);
    wc_free(c, &l.records);
    return wc_leave(c);
}
