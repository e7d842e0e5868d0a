// Writing a checkpoint. checkpoint.h has the format, and why a crash leaves the last one whole.
#include "checkpoint.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NEW_MANIFEST WC_MANIFEST ".new"

typedef struct saving {
    weft_cluster *cluster;
    const char *path;
    int folder;
    struct {
        uint64_t generation, id;
    } serial;

    const char *name; ///< Of the file that is being written.
    int file;
    uint64_t written;
    wc_bytes piece, entries;
} saving;

static bool refused(saving *s, const char *verb, const char *name) {
    return wc_fail(s->cluster, WEFT_ERROR_SYSTEM, "cannot %s %s%s%s: %s", verb, s->path,
                   *name ? "/" : "", name, strerror(errno));
}

static void create_file(saving *s, const char *name) {
    s->name = name;
    s->written = 0;
    s->file = openat(s->folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (s->file < 0) refused(s, "create", name);
}

static void write_bytes(saving *s, const void *data, size_t size) {
    for (size_t done = 0; wc_ok(s->cluster) && done < size;) {
        ssize_t some = write(s->file, (const char *)data + done, size - done);
        if (some >= 0)
            done += (size_t)some;
        else if (errno != EINTR)
            refused(s, "write", s->name);
    }
    s->written += size;
}

static void finish_file(saving *s) {
    if (s->file < 0) return;
    if (wc_ok(s->cluster) && fsync(s->file) != 0) refused(s, "write", s->name);
    if (close(s->file) != 0) refused(s, "write", s->name);
}

static void flush_piece(saving *s) {
    if (s->piece.size == 0) return;
    wc_piece_entry entry = {s->written, s->piece.size,
                            wc_hash_bytes(s->piece.data, s->piece.size, 0)};
    wc_put(s->cluster, &s->entries, &entry, sizeof entry);
    write_bytes(s, s->piece.data, s->piece.size);
    s->piece.size = 0;
}

static void add_record(wc_reader record, void *user) {
    saving *s = user;
    wc_put(s->cluster, &s->piece, record.at, record.left);
    if (s->piece.size >= WC_PIECE_BYTES) flush_piece(s);
}

static wc_part_entry write_part(saving *s, const char *name) {
    weft_cluster *c = s->cluster;
    create_file(s, name);
    write_bytes(s, &(wc_part_head){WC_PART_MAGIC, s->serial.id, c->info.rank},
                sizeof(wc_part_head));
    wc_agents_walk(c, add_record, s);
    wc_cells_walk(c, add_record, s);
    flush_piece(s);
    write_bytes(s, s->entries.data, s->entries.size);
    finish_file(s);
    return (wc_part_entry){s->written, WC_COUNT(wc_piece_entry, s->entries),
                           wc_hash_bytes(s->entries.data, s->entries.size, 0)};
}

static void build_manifest(saving *s, wc_bytes *out, const wc_bytes *parts) {
    weft_cluster *c = s->cluster;
    weft_world_info clock = weft_world_inspect(c->world);
    wc_manifest_head head = {.magic = WC_MANIFEST_MAGIC,
                             .version = WC_FORMAT_VERSION,
                             .parts = c->info.ranks,
                             .id = s->serial.id,
                             .generation = s->serial.generation,
                             .singletons = c->singleton_count,
                             .lattices = c->lattice_count,
                             .step = clock.step,
                             .tick = clock.tick,
                             .time = clock.time,
                             .alpha = clock.alpha};
    for (int axis = 0; axis < 3; axis++) {
        head.size[axis] = c->info.domain.size[axis];
        head.cells[axis] = c->info.domain.cells[axis];
        head.wraps[axis] = c->info.domain.wraps[axis];
    }
    wc_put(c, out, &head, sizeof head);
    wc_put(c, out, parts->data, parts->size);
    wc_type type;
    for (uint32_t i = 0; i < c->singleton_count; i++)
        if (wc_type_of(c, c->desc.singletons[i], &type) && wc_type_put(c, out, &type))
            wc_singleton_put(c, out, &type);
    for (uint32_t i = 0; i < c->lattice_count; i++)
        if (wc_type_of(c, c->desc.lattices[i].component, &type)) wc_type_put(c, out, &type);
    wc_put(c, out, &(uint64_t){wc_hash_bytes(out->data, out->size, 0)}, sizeof(uint64_t));
}

static void commit(saving *s, const wc_bytes *parts) {
    wc_bytes manifest = {0};
    build_manifest(s, &manifest, parts);
    create_file(s, NEW_MANIFEST);
    write_bytes(s, manifest.data, manifest.size);
    finish_file(s);
    wc_free(s->cluster, &manifest);
    if (fsync(s->folder) != 0) refused(s, "write", ""); // the parts' names must last, first
    if (wc_ok(s->cluster) && renameat(s->folder, NEW_MANIFEST, s->folder, WC_MANIFEST) != 0)
        refused(s, "replace", WC_MANIFEST);
    if (!wc_ok(s->cluster)) unlinkat(s->folder, NEW_MANIFEST, 0);
}

/// Returns the greatest generation of the folder's parts, and removes those below `kept`.
static uint64_t sweep(saving *s, uint64_t kept) {
    uint64_t greatest = 0;
    DIR *listing = opendir(s->path);
    if (!listing) return refused(s, "list", "");
    for (const struct dirent *file; (file = readdir(listing));) {
        if (strncmp(file->d_name, WC_PART_PREFIX, strlen(WC_PART_PREFIX)) != 0) continue;
        char *end, name[WC_PART_NAME];
        uint64_t generation = strtoull(file->d_name + strlen(WC_PART_PREFIX), &end, 10);
        wc_part_name(name, generation, *end ? (uint32_t)strtoul(end + 1, NULL, 10) : 0);
        if (strcmp(name, file->d_name) != 0 || generation >> 62) continue;
        if (generation > greatest) greatest = generation;
        if (generation < kept) unlinkat(s->folder, name, 0);
    }
    closedir(listing);
    return greatest;
}

static void choose_serial(saving *s) {
    if (mkdir(s->path, 0777) != 0 && errno != EEXIST) refused(s, "make the folder", "");
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t moment[] = {(uint64_t)now.tv_sec, (uint64_t)now.tv_nsec, (uint64_t)getpid()};
    s->serial.id = wc_hash_bytes(moment, sizeof moment, 0);
    s->serial.generation = sweep(s, 0) + 1;
}

static void save(saving *s) {
    weft_cluster *c = s->cluster;
    bool leads = c->info.rank == 0;
    if (leads) choose_serial(s);
    if (!wc_broadcast(c, &s->serial, sizeof s->serial, 0)) return;
    s->folder = open(s->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (s->folder < 0) refused(s, "open", "");
    char name[WC_PART_NAME];
    wc_part_name(name, s->serial.generation, c->info.rank);
    wc_bytes parts = {0};
    wc_part_entry *entries = wc_zeroes(c, &parts, c->info.ranks * sizeof *entries);
    if (entries) entries[c->info.rank] = write_part(s, name);
    if (wc_reduce(c, WC_ITEMS(int64_t, parts), WC_COUNT(int64_t, parts), MPI_SUM) && leads)
        commit(s, &parts);
    if (!wc_agree(c))
        unlinkat(s->folder, name, 0);
    else if (leads && (fsync(s->folder) == 0 || refused(s, "write", "")))
        sweep(s, s->serial.generation);
    if (s->folder >= 0) close(s->folder);
    wc_free(c, &parts);
    wc_free(c, &s->piece);
    wc_free(c, &s->entries);
}

weft_status weft_cluster_save(weft_cluster *c, const char *folder) {
    if (!wc_enter(c, __func__, WC_BETWEEN_STEPS | WC_WHOLE)) return wc_refusal(c);
    if (!folder) wc_fail(c, WEFT_ERROR_ARGUMENT, "it needs the name of a folder");
    wc_hash_common(c, &(uint64_t){0});
    if (wc_agree(c) && folder) save(&(saving){c, folder});
    return wc_leave(c);
}
