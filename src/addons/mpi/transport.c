// Every call of MPI that talks to other ranks. None blocks, so a rank that waits can give way.
//
// *Mail* is the one way in which bulk data moves: each rank fills an outbox for any ranks, and gets
// what they have for it. Sizes go first, and all agree that they have room, so no message is ever
// sent that its receiver cannot take.
#include "cluster.h"

#include <sched.h>
#include <time.h>

enum {
    NAP_NS = 50000,
    TESTS_IN_A_ROW = 8,    ///< A test takes a collective operation only one stage further.
    MOST_VALUES = 1 << 26, ///< In one reduction.
};

/// A wait yields for this long, and then naps, which adds at most a few percent to it.
static const double YIELD_SECONDS = 0.002;
/// A yield that takes this long has given a whole time slice to another process. A nap would have
/// got the core back sooner, so for a while waits only nap.
static const double SLOW_YIELD_SECONDS = 0.0005, CROWDED_SECONDS = 0.5;

static void give_way(weft_cluster *c, double waiting_since) {
    double now = MPI_Wtime();
    if (now < c->crowded_until || now > waiting_since + YIELD_SECONDS) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        return;
    }
    sched_yield();
    if (MPI_Wtime() > now + SLOW_YIELD_SECONDS) c->crowded_until = now + CROWDED_SECONDS;
}

static void wait_for(weft_cluster *c, MPI_Request *requests, size_t count) {
    double start = MPI_Wtime();
    for (size_t done = 0, tests = 1; done < count; tests++) {
        int finished;
        MPI_Test(&requests[done], &finished, MPI_STATUS_IGNORE);
        done += finished != 0;
        if (!finished && tests % TESTS_IN_A_ROW == 0) give_way(c, start);
    }
    c->info.totals.waiting += MPI_Wtime() - start;
}

static void finish_collective(weft_cluster *c, MPI_Request *request) {
    wait_for(c, request, 1);
    c->info.totals.collectives++;
}

bool wc_connect(weft_cluster *c, MPI_Comm comm) {
    MPI_Request request;
    int rank, ranks;
    if (MPI_Comm_idup(comm, &c->comm, &request) != MPI_SUCCESS) return false;
    wait_for(c, &request, 1);
    // MPI promises nothing after an error of its own, so ending the job is the one way not to hang.
    MPI_Comm_set_errhandler(c->comm, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(c->comm, &rank);
    MPI_Comm_size(c->comm, &ranks);
    c->info.rank = (uint32_t)rank;
    c->info.ranks = (uint32_t)ranks;
    return true;
}

static void reduce(weft_cluster *c, int64_t *values, size_t count, MPI_Op op) {
    for (size_t done = 0; c->info.ranks > 1 && done < count; done += MOST_VALUES) {
        MPI_Request request;
        int some = count - done < MOST_VALUES ? (int)(count - done) : MOST_VALUES;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): in MPI's macro
        MPI_Iallreduce(MPI_IN_PLACE, values + done, some, MPI_INT64_T, op, c->comm, &request);
        finish_collective(c, &request);
    }
}

static void broadcast(weft_cluster *c, char *data, size_t size, uint32_t from) {
    for (size_t done = 0; c->info.ranks > 1 && done < size; done += WC_MAX_MESSAGE) {
        MPI_Request request;
        int some = size - done < WC_MAX_MESSAGE ? (int)(size - done) : WC_MAX_MESSAGE;
        MPI_Ibcast(data + done, some, MPI_BYTE, (int)from, c->comm, &request);
        finish_collective(c, &request);
    }
}

bool wc_greatest(weft_cluster *c, int64_t *value) {
    if (c->agreed) return false;
    enum { FAILED, SIGNATURE, COMPLEMENT, VALUE, WORDS };
    int64_t signature = (int64_t)(c->signature >> 1);
    int64_t words[WORDS] = {wc_ok(c) ? 0 : c->info.ranks - c->info.rank, signature, ~signature,
                            *value};
    reduce(c, words, WORDS, MPI_MAX);
    *value = words[VALUE];
    if (words[FAILED]) {
        uint32_t lowest = c->info.ranks - (uint32_t)words[FAILED];
        wc_failure theirs = c->failure;
        broadcast(c, (char *)&theirs, sizeof theirs, lowest);
        c->failure.status = WEFT_OK;
        wc_fail(c, theirs.status, "on rank %u, %s", lowest, theirs.text);
    } else if (words[SIGNATURE] != ~words[COMPLEMENT]) {
        wc_fail(c, WEFT_ERROR_STATE,
                "another rank made another call, or gave other arguments: all must make the same");
    }
    c->agreed = !wc_ok(c);
    return wc_ok(c);
}

bool wc_agree(weft_cluster *c) {
    return wc_greatest(c, &(int64_t){0});
}

bool wc_reduce(weft_cluster *c, int64_t *values, size_t count, MPI_Op op) {
    if (!wc_agree(c)) return false;
    reduce(c, values, count, op);
    return true;
}

bool wc_broadcast(weft_cluster *c, void *data, size_t size, uint32_t from) {
    if (!wc_agree(c)) return false;
    broadcast(c, data, size, from);
    return true;
}

static size_t messages_for(const weft_cluster *c, uint64_t size) {
    return (size + c->desc.max_message - 1) / c->desc.max_message;
}

/// Messages between two ranks arrive in the order of sending, so the pieces need no numbers.
static void transfer(weft_cluster *c, char *data, size_t size, uint32_t peer, bool send) {
    for (size_t done = 0, most = c->desc.max_message; done < size; done += most) {
        int some = (int)(size - done < most ? size - done : most);
        MPI_Request *request = wc_bytes_extend(&c->allocator, &c->requests, sizeof *request);
        if (send)
            MPI_Isend(data + done, some, MPI_BYTE, (int)peer, 0, c->comm, request);
        else
            MPI_Irecv(data + done, some, MPI_BYTE, (int)peer, 0, c->comm, request);
    }
}

/// Makes room for what is coming, and for the requests, so that starting them cannot fail.
static void make_room(weft_cluster *c, const uint64_t *out, const uint64_t *in) {
    size_t bytes = 0, messages = 0;
    for (uint32_t r = 0; r < c->info.ranks; r++) {
        bytes += in[r];
        messages += messages_for(c, out[r]) + messages_for(c, in[r]);
    }
    wc_grow(c, &c->inbox, bytes);
    wc_grow(c, &c->requests, messages * sizeof(MPI_Request));
    c->requests.size = 0;
}

bool wc_mail_start(weft_cluster *c) {
    uint32_t ranks = c->info.ranks, me = c->info.rank;
    uint64_t *out = WC_ITEMS(uint64_t, c->sizes), *in = out + ranks;
    int64_t any = 0;
    for (uint32_t r = 0; r < ranks; r++) {
        out[r] = wc_outbox(c, r)->size;
        in[r] = r == me ? out[r] : 0;
        any |= r != me && out[r] > 0;
    }
    c->inbox.size = 0;
    if (!wc_greatest(c, &any)) return false;
    if (any) {
        MPI_Request request;
        MPI_Ialltoall(out, 1, MPI_UINT64_T, in, 1, MPI_UINT64_T, c->comm, &request);
        finish_collective(c, &request);
    }
    make_room(c, out, in);
    if (any && !wc_agree(c)) return false;
    if (!wc_ok(c)) { // nobody waits for this rank, and the next agreement will tell them
        c->inbox.size = 0;
        return true;
    }
    char *to = c->inbox.data;
    for (uint32_t r = 0; r < ranks; to += in[r++]) {
        if (r != me)
            transfer(c, to, in[r], r, false);
        else if (in[r])
            memcpy(to, wc_outbox(c, r)->data, in[r]);
    }
    // Each starts with the next rank up, so that not all send to the same one at once.
    for (uint32_t up = 1; up < ranks; up++) {
        uint32_t r = (me + up) % ranks;
        transfer(c, wc_outbox(c, r)->data, out[r], r, true);
        c->info.totals.bytes += out[r];
        c->info.totals.messages += messages_for(c, out[r]);
    }
    return true;
}

void wc_mail_wait(weft_cluster *c) {
    wait_for(c, WC_ITEMS(MPI_Request, c->requests), WC_COUNT(MPI_Request, c->requests));
    c->requests.size = 0;
    for (uint32_t r = 0; r < c->info.ranks; r++) wc_outbox(c, r)->size = 0;
}

bool wc_mail(weft_cluster *c) {
    if (!wc_mail_start(c)) return false;
    wc_mail_wait(c);
    return true;
}

void wc_mail_clear(weft_cluster *c, size_t keep) {
    size_t kept = 0;
    for (size_t r = 0; r <= WC_COUNT(wc_bytes, c->outboxes); r++) {
        wc_bytes *box = r == 0 ? &c->inbox : wc_outbox(c, (uint32_t)r - 1);
        box->size = 0;
        if (box->capacity > keep - kept) wc_free(c, box);
        kept += box->capacity;
    }
}
