// Keeping messages in a piece. No stamp says whether they have changed, so they are compared.
#include "state/parts/kept_queue.h"

static uint64_t targets_offset(const wf_type *type, uint32_t count) {
    return wf_round_up_64((uint64_t)type->size * count, sizeof(weft_entity));
}

static uint64_t piece_size(const wf_type *type, uint32_t count, bool with_steps) {
    return targets_offset(type, count) +
           (uint64_t)count * (sizeof(weft_entity) + (with_steps ? sizeof(uint64_t) : 0));
}

wf_slice wf_kept_queue_slice(const wf_type *type, const wf_kept_queue *kept) {
    if (kept->count == 0) return (wf_slice){0};
    assert(piece_size(type, kept->count, kept->with_steps) <= kept->piece->size);
    weft_entity *targets = (weft_entity *)(kept->piece->data + targets_offset(type, kept->count));
    return (wf_slice){kept->piece->data, targets,
                      kept->with_steps ? (uint64_t *)(targets + kept->count) : NULL, kept->count};
}

bool wf_kept_queue_create(weft_world *world, const wf_type *type, wf_kept_queue *kept,
                          uint32_t count, bool with_steps) {
    assert(!kept->piece);
    wf_piece *piece = wf_piece_create(world, piece_size(type, count, with_steps), type->align);
    if (piece) *kept = (wf_kept_queue){piece, count, with_steps};
    return piece != NULL;
}

static bool same_messages(const wf_type *type, wf_slice a, wf_slice b) {
    size_t count = b.count;
    return a.count > 0 && a.count == count && !a.steps == !b.steps &&
           (!a.steps || !b.steps || memcmp(a.steps, b.steps, count * sizeof *a.steps) == 0) &&
           memcmp(a.targets, b.targets, count * sizeof *a.targets) == 0 &&
           (type->size == 0 || memcmp(a.payloads, b.payloads, count * type->size) == 0);
}

bool wf_kept_queue_reserve(weft_world *world, const wf_type *type, wf_kept_queue *kept,
                           const wf_kept_queue *latest, wf_slice messages) {
    assert(!kept->next);
    if (messages.count == 0) return true;
    kept->unfilled = !same_messages(type, wf_kept_queue_slice(type, latest), messages);
    size_t size =
        wf_piece_size_after(kept->piece ? kept->piece : latest->piece,
                            (size_t)piece_size(type, messages.count, messages.steps != NULL));
    kept->next = kept->unfilled ? wf_piece_for_writing(world, kept->piece, size, type->align)
                                : wf_piece_hold(latest->piece);
    return kept->next != NULL;
}

void wf_kept_queue_cancel(weft_world *world, wf_kept_queue *kept) {
    wf_piece_release(world, kept->next);
    kept->next = NULL;
}

void wf_kept_queue_take(weft_world *world, const wf_type *type, wf_kept_queue *kept,
                        wf_slice messages) {
    size_t count = kept->count = messages.count;
    if (count == 0) return;
    bool unfilled = kept->unfilled;
    wf_piece_release(world, kept->piece);
    *kept = (wf_kept_queue){kept->next, messages.count, messages.steps != NULL};
    if (!unfilled) return;
    wf_slice to = wf_kept_queue_slice(type, kept);
    wf_copy(to.payloads, messages.payloads, count * type->size);
    wf_copy(to.targets, messages.targets, count * sizeof *to.targets);
    if (to.steps) wf_copy(to.steps, messages.steps, count * sizeof *to.steps);
}
