// Writing blocks to a blob, a writer or a file.
#include "state/file/output.h"

#include "store/component.h"
#include "store/links/link.h"

// Large enough that system calls cost little, and small enough to stay in cache.
enum { FLUSH_SIZE = 256 << 10, LEAST_CAPACITY = 4096 };

void weft_blob_free(weft_blob *blob) {
    if (!blob) return;
    if (blob->allocator.release)
        wf_free_aligned(&blob->allocator, blob->data, blob->capacity, WF_LINE);
    *blob = (weft_blob){0};
}

static void check_file(wf_output *out, wf_file_error error) {
    char room[128];
    if (error && out->status == WEFT_OK)
        out->status = wf_fail(out->world, WEFT_ERROR_SYSTEM, "cannot write %.700s: %s",
                              out->file.path, wf_file_error_text(error, room, sizeof room));
}

bool wf_output_reserve(wf_output *out, size_t size) {
    weft_blob *blob = out->blob;
    if (out->status != WEFT_OK) return false;
    if (size <= blob->capacity - blob->size) return true;
    if (!blob->data) blob->allocator = out->world->allocator;
    size_t capacity = WF_MAX(blob->size + size, WF_MAX(2 * blob->capacity, LEAST_CAPACITY));
    char *data =
        size <= SIZE_MAX / 2 ? wf_alloc_aligned(&blob->allocator, capacity, WF_LINE) : NULL;
    if (!data) {
        out->status = wf_no_memory(out->world, "writing a save or a journal");
        return false;
    }
    if (blob->data) memcpy(data, blob->data, blob->size);
    wf_free_aligned(&blob->allocator, blob->data, blob->capacity, WF_LINE);
    blob->data = data;
    blob->capacity = capacity;
    return true;
}

// A file that needs nothing newer is of version 1, so that older releases read it.
static uint16_t version_for(const weft_world *world, wf_file_kind kind) {
    WF_EACH_LINK(link, world) {
        if (link->change != 0 || kind == WF_FILE_JOURNAL) return WF_FORMAT_VERSION;
    }
    for (uint32_t i = 1; i < wf_store_of(world)->components.count && kind != WF_FILE_EXPORT; i++)
        if (wf_store_of(world)->components.items[i]->lattice) return WF_FORMAT_VERSION;
    return 1;
}

weft_status wf_output_open(wf_output *out, weft_world *world, const weft_save_desc *desc,
                           wf_file_kind kind, const char *call) {
    weft_blob *blob = desc->blob;
    out->world = world;
    out->status = WEFT_OK;
    out->own = (weft_blob){0};
    out->blob = &out->own;
    out->writer = desc->writer;
    out->to_file = false;
    out->flushed = 0;
    if ((desc->path != NULL) + (blob != NULL) + (desc->writer.write != NULL) != 1)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: give exactly one of path, blob and writer",
                       call);
    if (blob && (blob->data ? !blob->allocator.allocate : blob->capacity > 0))
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "%s: the blob must start zeroed; for memory of your own, use a writer",
                       call);
    if (blob) out->blob = blob;
    out->blob->size = 0;
    out->to_file = desc->path != NULL;
    if (out->to_file) check_file(out, wf_new_file_create(&out->file, desc->path));

    wf_file_header header = {.version = version_for(world, kind), .kind = (uint16_t)kind};
    memcpy(header.magic, WF_MAGIC, WF_MAGIC_SIZE);
    out->link = header.link = wf_file_link(&header);
    wf_put_bytes(out, &header, sizeof header);
    return out->status == WEFT_OK ? WEFT_OK : wf_output_close(out);
}

weft_status wf_output_flush(wf_output *out) {
    weft_blob *own = &out->own;
    if (out->status != WEFT_OK || own->size == 0) return out->status;
    if (out->to_file) {
        check_file(out, wf_new_file_write(&out->file, own->data, own->size));
    } else {
        wf_callback callback;
        wf_callback_begin(out->world, &callback, WF_READ_ONLY);
        if (!out->writer.write(own->data, own->size, out->writer.user))
            out->status =
                wf_fail(out->world, WEFT_ERROR_CALLBACK, "the writer failed after %llu bytes",
                        (unsigned long long)out->flushed);
        wf_callback_end(out->world, &callback);
    }
    out->flushed += own->size;
    own->size = 0;
    return out->status;
}

weft_status wf_output_publish(wf_output *out) {
    if (wf_output_flush(out) == WEFT_OK && out->to_file)
        check_file(out, wf_new_file_publish(&out->file));
    return out->status;
}

weft_status wf_output_close(wf_output *out) {
    if (out->to_file) check_file(out, wf_new_file_close(&out->file));
    weft_blob_free(&out->own);
    return out->status;
}

bool wf_output_cut(wf_output *out, wf_place place) {
    assert(out->own.size == 0 && place.offset <= wf_output_place(out).offset);
    if (out->blob != &out->own) {
        out->blob->size = (size_t)place.offset;
    } else if (out->to_file && out->file.regular) {
        check_file(out, wf_new_file_cut(&out->file, place.offset));
        out->flushed = place.offset;
    } else {
        return false;
    }
    out->link = place.link;
    return true;
}

void wf_put_text(wf_output *out, const char *text) {
    size_t length = strlen(text);
    wf_put_u32(out, (uint32_t)length);
    wf_put_bytes(out, text, length);
}

size_t wf_put_sized(wf_output *out) {
    wf_put_u64(out, 0);
    return out->blob->size;
}

void wf_put_size(wf_output *out, size_t start) {
    uint64_t size = out->blob->size - start;
    if (out->status == WEFT_OK)
        memcpy((char *)out->blob->data + start - sizeof size, &size, sizeof size);
}

void wf_block_begin(wf_output *out, uint32_t tag) {
    out->block = out->blob->size;
    wf_put_bytes(out, &(wf_block_header){.tag = tag}, sizeof(wf_block_header));
}

void wf_block_end(wf_output *out) {
    if (out->status != WEFT_OK) return;
    char *start = (char *)out->blob->data + out->block;
    wf_block_header header;
    memcpy(&header, start, sizeof header);
    header.size = out->blob->size - out->block - sizeof header;
    header.checksum = wf_block_checksum(start + sizeof header, (size_t)header.size);
    out->link = header.link = wf_block_link(&header, out->link);
    memcpy(start, &header, sizeof header);
    if (out->own.size >= FLUSH_SIZE) (void)wf_output_flush(out);
}
