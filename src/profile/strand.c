// Adding to strands, and the lifetime of the jobs that they fork.
#include "profile/strand.h"

bool wf_strand_add(wf_strand *strand, const wf_move *move) {
    bool added = WF_VEC_ADD(&strand->allocator, &strand->moves, *move);
    strand->out_of_memory |= !added;
    return added;
}

void wf_strand_work(wf_strand *strand, const wf_charge *charge) {
    wf_move *last = strand->moves.count ? &strand->moves.items[strand->moves.count - 1] : NULL;
    if (last && last->kind == WF_WORK && last->charge.account == charge->account) {
        last->charge.ns += charge->ns;
        last->charge.batches += charge->batches;
        last->charge.amount += charge->amount;
    } else if (charge->ns || charge->batches || charge->amount) {
        wf_strand_add(strand, &(wf_move){WF_WORK, *charge});
    }
}

static uint64_t job_size(uint64_t keys) {
    return sizeof(wf_timed_job) + keys * sizeof(uint64_t);
}

// NOLINTBEGIN(misc-no-recursion): as deep as jobs nest, which WF_DEEPEST_JOB bounds

void wf_strand_clear(wf_strand *strand) {
    for (uint32_t i = 0; i < strand->moves.count; i++)
        if (strand->moves.items[i].kind == WF_FORK)
            wf_timed_job_release(strand->moves.items[i].forked, WF_JOB_DROPPED);
    strand->moves.count = 0;
}

void wf_strand_free(wf_strand *strand) {
    wf_strand_clear(strand);
    WF_VEC_FREE(&strand->allocator, &strand->moves);
}

void wf_timed_job_release(wf_timed_job *job, uint32_t bit) {
    uint32_t before = atomic_fetch_or(&job->state, bit);
    assert(!(before & bit));
    if (before == 0) return;
    weft_allocator allocator = job->strand.allocator;
    wf_strand_free(&job->strand);
    wf_free(&allocator, job, job_size(job->key_capacity));
}

// NOLINTEND(misc-no-recursion)

/// Returns how many are not null.
static uint32_t copy_addresses(uint64_t *to, const void *const *inline_list,
                               const void *const *list, uint32_t list_count) {
    uint32_t count = 0;
    for (size_t i = 0; i < WEFT_JOB_INLINE + (size_t)list_count; i++) {
        const void *address = i < WEFT_JOB_INLINE ? inline_list[i] : list[i - WEFT_JOB_INLINE];
        if (address) to[count++] = (uintptr_t)address;
    }
    return count;
}

wf_timed_job *wf_strand_fork(wf_strand *strand, struct wf_account *account, weft_job job,
                             const weft_job_desc *desc) {
    uint64_t keys =
        (uint64_t)3 * WEFT_JOB_INLINE + desc->after_count + desc->read_count + desc->write_count;
    wf_timed_job *timed = wf_alloc(&strand->allocator, job_size(keys));
    if (!timed || !wf_strand_add(strand, &(wf_move){WF_FORK, .forked = timed})) {
        wf_free(&strand->allocator, timed, job_size(keys));
        strand->out_of_memory = true;
        return NULL;
    }
    timed->strand = (wf_strand){strand->allocator, strand->pool, .depth = strand->depth + 1};
    timed->account = account;
    timed->job = job;
    timed->key_capacity = (size_t)keys;
    for (size_t i = 0; i < WEFT_JOB_INLINE + (size_t)desc->after_count; i++) {
        weft_job after =
            i < WEFT_JOB_INLINE ? desc->after[i] : desc->after_list[i - WEFT_JOB_INLINE];
        if (after.id) timed->keys[timed->after_count++] = after.id;
    }
    uint64_t *reads = timed->keys + timed->after_count;
    timed->read_count = copy_addresses(reads, desc->reads, desc->read_list, desc->read_count);
    timed->write_count = copy_addresses(reads + timed->read_count, desc->writes, desc->write_list,
                                        desc->write_count);
    return timed;
}
