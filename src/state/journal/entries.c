// Listing a journal's entries, and telling the damage that a power cut does from any other.
#include "state/journal/entries.h"

enum { SECTOR = 512 }; // the least that a disk writes at once

static size_t end_of_zeroes(const wf_input_stream *in, size_t at) {
    while (at < in->end && in->data[at] == 0) at++;
    return at;
}

static bool stops_later(const wf_input_stream *in) {
    wf_block_header stop = {0, wf_block_checksum("", 0), WF_BLOCK_STOP};
    for (size_t at = in->at; in->end - at >= sizeof stop; at++)
        if (memcmp(in->data + at, &stop, offsetof(wf_block_header, link)) == 0) return true;
    return false;
}

// Whether some of the bytes from `in->at` up to `end` lie in a sector that was never written, or
// in the rest of one that was written before this block was added to it. Both read as zeroes.
static bool has_hole(const wf_input_stream *in, size_t end) {
    if (end_of_zeroes(in, in->at) >= wf_round_up(in->at + 1, SECTOR)) return true;
    for (size_t at = in->at, next; at < end; at = next + 1) {
        next = end_of_zeroes(in, at);
        if (next - at >= SECTOR) return true;
    }
    return false;
}

// Pages that were not synced reach the disk in any order. The starting state was synced, and so was
// the whole of a journal that stopped.
static bool is_power_cut(const wf_input_stream *in, size_t end, bool synced) {
    return end_of_zeroes(in, end - 1) == in->end ||
           (!synced && has_hole(in, end) && !stops_later(in));
}

static weft_status list_block(wf_input_stream *in, wf_journal_entries *entries, wf_block *block,
                              size_t offset) {
    switch (block->tag) {
    case WF_BLOCK_BACK: {
        uint64_t back = wf_get_u64(&block->payload);
        WF_TRY(wf_whole(in, &block->payload));
        while (entries->count > 0 && entries->items[entries->count - 1].offset >= back)
            entries->count--;
        return WEFT_OK;
    }
    case WF_BLOCK_HEAD:
    case WF_BLOCK_TYPE:
    case WF_BLOCK_STEP:
    case WF_BLOCK_SEND:
    case WF_BLOCK_SWITCH:
    case WF_BLOCK_LINE:
    case WF_BLOCK_HASH:
    case WF_BLOCK_SYSTEM_NAMES:
        if (WF_VEC_ADD(&in->world->allocator, entries, (wf_journal_entry){offset, block->tag}))
            return WEFT_OK;
        return wf_no_memory(in->world, "replaying a journal");
    default: return wf_unknown_block(in, block->tag);
    }
}

// A journal that never stopped ends at its last step, and the hashes that came straight after.
static void drop_unfinished(wf_journal_entries *entries) {
    uint32_t keep = entries->count;
    while (keep > 1 && entries->items[keep - 1].tag != WF_BLOCK_STEP) keep--;
    while (keep < entries->count && entries->items[keep].tag == WF_BLOCK_HASH) keep++;
    entries->count = keep;
}

static weft_status list_blocks(wf_input_stream *in, wf_journal_entries *entries) {
    bool in_state = false, started = false;
    for (;;) {
        size_t offset = in->at;
        wf_block block;
        wf_block_fault fault;
        WF_TRY(wf_input_try_block(in, &block, &fault));
        if (fault.damaged_end && !is_power_cut(in, fault.damaged_end, !started))
            return wf_block_failed(in, fault);
        entries->cut_off = fault.truncated || fault.damaged_end;
        if (in_state && block.tag == WF_BLOCK_STOP)
            return wf_corrupt(in, "it stops inside a state");
        if (entries->cut_off || block.tag == WF_BLOCK_STOP) break;
        if (!in_state) WF_TRY(list_block(in, entries, &block, offset));
        started |= block.tag == WF_BLOCK_DONE;
        in_state = in_state ? block.tag != WF_BLOCK_DONE : block.tag == WF_BLOCK_HEAD;
    }
    entries->count -= in_state;
    return WEFT_OK;
}

weft_status wf_journal_list(wf_input_stream *in, wf_journal_entries *entries) {
    assert(in->exhausted && in->passed == 0 && entries->count == 0);
    WF_TRY(list_blocks(in, entries));
    in->checked = true;
    if (entries->cut_off) drop_unfinished(entries);
    if (entries->cut_off && entries->count == 0)
        return wf_fail(in->world, WEFT_ERROR_FORMAT,
                       "%s is truncated: it ends within its starting state", in->name);
    if (entries->count == 0 || entries->items[0].tag != WF_BLOCK_HEAD)
        return wf_corrupt(in, "it has no starting state");
    for (uint32_t i = 0; i < entries->count; i++)
        entries->steps += entries->items[i].tag == WF_BLOCK_STEP;
    return WEFT_OK;
}
