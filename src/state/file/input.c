// Reading checked blocks from memory, a reader or a file.
#include "state/file/input.h"

#include <stdio.h>

enum { READ_SIZE = 64 << 10 };

weft_status wf_corrupt(const wf_input_stream *in, const char *fault) {
    return wf_fail(in->world, WEFT_ERROR_FORMAT, "%s is corrupt: %s", in->name, fault);
}

weft_status wf_too_new(const wf_input_stream *in, const char *what) {
    return wf_fail(in->world, WEFT_ERROR_VERSION,
                   "%s has %s that this release does not know: use a newer Weft", in->name, what);
}

weft_status wf_wrong_file(const wf_input_stream *in) {
    static const char *const uses[] = {
        [WF_FILE_SAVE] = "a save, not a journal: open it with weft_load",
        [WF_FILE_EXPORT] = "an export of some entities: open it with weft_import",
        [WF_FILE_JOURNAL] = "a journal, not a save: open it with weft_replay_start",
    };
    return wf_fail(in->world, WEFT_ERROR_FORMAT, "%s is %s", in->name, uses[in->kind]);
}

weft_status wf_unknown_block(const wf_input_stream *in, uint32_t tag) {
    return wf_block_optional(tag) ? WEFT_OK : wf_too_new(in, "a kind of block");
}

static weft_status truncated(const wf_input_stream *in) {
    wf_fail(in->world, WEFT_ERROR_FORMAT, "%s is truncated: it ends after %llu bytes", in->name,
            (unsigned long long)in->passed + in->end);
    return WEFT_ERROR_FORMAT;
}

static weft_status file_failed(const wf_input_stream *in, wf_file_error error) {
    char room[128];
    return wf_fail(in->world, WEFT_ERROR_SYSTEM, "cannot read %s: %s", in->name,
                   wf_file_error_text(error, room, sizeof room));
}

// Reads once. A reader is asked for no more than is wanted, since what follows is not ours.
static weft_status read_some(wf_input_stream *in, uint64_t wanted) {
    char *to = in->buffer.data + in->end;
    size_t room = in->buffer.capacity - in->end, got = 0;
    if (in->file.open) {
        wf_file_error error = wf_file_read(&in->file, to, room, &got);
        if (error) return file_failed(in, error);
    } else {
        room = (size_t)WF_MIN(room, wanted);
        wf_callback callback;
        wf_callback_begin(in->world, &callback, WF_READ_ONLY);
        bool good = in->reader.read(to, room, &got, in->reader.user) && got <= room;
        wf_callback_end(in->world, &callback);
        if (!good)
            return wf_fail(in->world, WEFT_ERROR_CALLBACK, "the reader failed after %llu bytes",
                           (unsigned long long)in->passed + in->end);
    }
    in->end += got;
    in->exhausted = got == 0;
    return WEFT_OK;
}

// Gets `size` bytes at hand, if there are so many. The buffer grows with the bytes that arrive, and
// never with what a header claims.
static weft_status fill(wf_input_stream *in, uint64_t size) {
    while (in->end - in->at < size && !in->exhausted) {
        if (in->end == in->buffer.capacity && in->at > 0 && in->kind != WF_FILE_JOURNAL) {
            memmove(in->buffer.data, in->buffer.data + in->at, in->end - in->at);
            in->passed += in->at;
            in->end -= in->at;
            in->at = 0;
        }
        if (in->end == in->buffer.capacity &&
            !wf_bytes_reserve(&in->world->allocator, &in->buffer, in->end + READ_SIZE, 1, in->end))
            return wf_no_memory(in->world, "reading a save or a journal");
        in->data = in->buffer.data;
        WF_TRY(read_some(in, size - (in->end - in->at)));
    }
    return WEFT_OK;
}

static weft_status read_header(wf_input_stream *in) {
    wf_file_header header;
    WF_TRY(fill(in, sizeof header));
    if (in->end == 0) return wf_fail(in->world, WEFT_ERROR_FORMAT, "%s is empty", in->name);
    if (memcmp(in->data, WF_MAGIC, WF_MIN(in->end, WF_MAGIC_SIZE)) != 0)
        return wf_fail(in->world, WEFT_ERROR_FORMAT, "%s is not a Weft save or journal", in->name);
    if (in->end < sizeof header) return truncated(in);
    memcpy(&header, in->data, sizeof header);
    // Every version has this header, so a damaged number is never taken for a newer one.
    if (header.link != wf_file_link(&header) || header.version == 0 || header.kind == 0)
        return wf_corrupt(in, "its header is damaged");
    if (header.version > WF_FORMAT_VERSION)
        return wf_fail(
            in->world, WEFT_ERROR_VERSION,
            "%s has format version %u, and this release reads up to %d: use a newer Weft", in->name,
            header.version, WF_FORMAT_VERSION);
    if (header.kind > WF_FILE_JOURNAL) return wf_too_new(in, "a kind of content");
    in->kind = header.kind;
    in->link = header.link;
    in->at = sizeof header;
    return WEFT_OK;
}

static weft_status check_aliases(wf_input_stream *in, const weft_load_desc *desc,
                                 const char *call) {
    if (desc->alias_count > 0) WF_TRY(wf_require(in->world, desc->alias_list, call, "alias_list"));
    const weft_alias *aliases = in->aliases = desc->alias_list ? desc->alias_list : desc->aliases;
    for (uint32_t i = 0; i < (desc->alias_list ? desc->alias_count : WEFT_INLINE); i++) {
        if (!desc->alias_list && !aliases[i].from && !aliases[i].to) break;
        if (!aliases[i].from || !aliases[i].to)
            return wf_fail(in->world, WEFT_ERROR_ARGUMENT, "%s: alias %u needs from and to", call,
                           i);
        in->alias_count++;
    }
    return WEFT_OK;
}

static weft_status check_migrations(wf_input_stream *in, const weft_load_desc *desc,
                                    const char *call) {
    const weft_migration *list = desc->migration_list;
    if (desc->migration_count > 0) WF_TRY(wf_require(in->world, list, call, "migration_list"));
    const weft_migration *migrations = in->migrations = list ? list : desc->migrations;
    for (uint32_t i = 0; i < (list ? desc->migration_count : WEFT_INLINE); i++) {
        if (!list && !migrations[i].name && !migrations[i].migrate) break;
        if (!migrations[i].name || !migrations[i].migrate)
            return wf_fail(in->world, WEFT_ERROR_ARGUMENT,
                           "%s: migration %u needs a name and migrate", call, i);
        in->migration_count++;
    }
    return WEFT_OK;
}

weft_status wf_input_open(wf_input_stream *in, weft_world *world, const weft_load_desc *desc,
                          const char *call) {
    *in = (wf_input_stream){.world = world,
                            .data = desc->data,
                            .end = desc->data ? desc->size : 0,
                            .reader = desc->reader,

                            .exhausted = desc->data != NULL};
    if ((desc->path != NULL) + (desc->data != NULL) + (desc->reader.read != NULL) != 1)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: give exactly one of path, data and reader",
                       call);
    WF_TRY(check_aliases(in, desc, call));
    WF_TRY(check_migrations(in, desc, call));
    const char *name = desc->path ? desc->path : desc->data ? "the data" : "the stream";
    size_t length = strlen(name), most = sizeof in->name - sizeof "...";
    (void)snprintf(in->name, sizeof in->name, "%s%s", length > most ? "..." : "",
                   name + (length > most ? length - most : 0));
    wf_file_error error = desc->path ? wf_file_open(&in->file, desc->path) : 0;
    if (error) return file_failed(in, error);
    weft_status status = read_header(in);
    if (status != WEFT_OK) wf_input_close(in);
    return status;
}

void wf_input_close(wf_input_stream *in) {
    (void)wf_file_close(&in->file);
    wf_bytes_free(&in->world->allocator, &in->buffer);
}

weft_status wf_input_keep_all(wf_input_stream *in) {
    assert(in->at == sizeof(wf_file_header));
    if (in->buffer.data) { // the header came from a file or a reader
        WF_TRY(fill(in, UINT64_MAX));
        (void)wf_file_close(&in->file);
        return WEFT_OK;
    }
    if (!wf_bytes_reserve(&in->world->allocator, &in->buffer, in->end, 1, 0))
        return wf_no_memory(in->world, "reading a journal");
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): `end` covers the header, so is not 0
    in->data = memcpy(in->buffer.data, in->data, in->end);
    return WEFT_OK;
}

weft_status wf_block_failed(const wf_input_stream *in, wf_block_fault fault) {
    if (fault.truncated) return truncated(in);
    return wf_fail(in->world, WEFT_ERROR_FORMAT,
                   "%s is corrupt: the block at byte %llu fails its checksum", in->name,
                   (unsigned long long)in->passed + in->at);
}

weft_status wf_input_try_block(wf_input_stream *in, wf_block *block, wf_block_fault *fault) {
    wf_block_header header;
    *block = (wf_block){0};
    *fault = (wf_block_fault){.truncated = true};
    WF_TRY(fill(in, sizeof header));
    if (in->end - in->at < sizeof header) return WEFT_OK;
    memcpy(&header, in->data + in->at, sizeof header);
    if (!in->checked && header.link != wf_block_link(&header, in->link)) {
        *fault = (wf_block_fault){.damaged_end = in->at + sizeof header};
        return WEFT_OK;
    }
    uint64_t total = sizeof header + WF_MIN(header.size, UINT64_MAX - sizeof header);
    WF_TRY(fill(in, total));
    if (in->end - in->at < total) return WEFT_OK;
    const char *payload = in->data + in->at + sizeof header;
    bool damaged =
        !in->checked && header.checksum != wf_block_checksum(payload, (size_t)header.size);
    *fault = (wf_block_fault){.damaged_end = damaged ? in->at + (size_t)total : 0};
    if (damaged) return WEFT_OK;
    *block = (wf_block){header.tag, {payload, (size_t)header.size}};
    in->link = header.link;
    in->at += total;
    return WEFT_OK;
}

weft_status wf_input_block(wf_input_stream *in, wf_block *block) {
    wf_block_fault fault;
    WF_TRY(wf_input_try_block(in, block, &fault));
    return fault.truncated || fault.damaged_end ? wf_block_failed(in, fault) : WEFT_OK;
}

void wf_get_name(wf_cursor *cursor, wf_name *out) {
    uint32_t length = wf_get_u32(cursor);
    const char *text = wf_get(cursor, length);
    if (!text || length == 0 || length > WEFT_MAX_NAME || memchr(text, 0, length)) {
        cursor->broken = true;
        length = 0;
    } else {
        memcpy(out->text, text, length);
    }
    out->text[length] = 0;
}
