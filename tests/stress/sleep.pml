/* The parking and waking of jobs/park.c and jobs/wake.c: a publisher who never helps, and two
 * workers.
 *
 * No unit of work ever finishes, so each needs a worker of its own, and one lost wake-up leaves a
 * unit unstarted. There are three cases: two jobs; a loop that wants both workers; and one job,
 * while the first worker waits for a job outside the model. That waiter leaves once its job is
 * done, and must neither sleep through its end nor take a wake-up away with it. The core count is
 * chosen at the start, to cover the standby too.
 *
 * Memory order: this assumes sequential consistency, which the C code asks for on every access
 * modelled here. A critical section of a worker's own lock is one step. The set of sleepers is one
 * word under a root, so that a removal can hide a sleeper as it does in C. The searchers are one
 * counter. The queues are one too, so the look for work is one step; tree.pml covers the set of
 * teams that it reads. A waker takes one sleeper and gives it all the rest to wake, which is the
 * least that the C code does.
 *
 * Left out: wj_park_on, which always times out; the main thread's own jobs and shutdown, which use
 * the same interrupt as the watch; and the starting of background threads.
 *
 * Each BREAK_ variant is a mistake that the search must find.
 */
#define WORKERS 2
#define IS_WAITER (me == 0 && units == 1)

mtype = { NONE, SEARCH, STANDBY };

byte cores, units, work, started, searchers, awake = WORKERS;
byte sleepers; /* A bit for each worker. */
bool root, standby;
mtype order[WORKERS] = NONE;
byte others[WORKERS];
bool awaited_done, watched, interrupted, waiter_gone;

inline remove(rank) {
    d_step { taken = (sleepers >> rank) & 1; sleepers = sleepers & ~(1 << rank) };
    if
    :: sleepers == 0 ->
        root = false;
#ifndef BREAK_SLEEPER_STAYS_HIDDEN
        root = root || sleepers != 0
#endif
    :: else
    fi
}

/* Wakes `count`, and leaves it 0. */
inline wake() {
    do
    :: atomic {
            if
            :: count > 0 && root && (sleepers & 1) -> chosen = 0
            :: count > 0 && root && (sleepers & 2) -> chosen = 1
            :: else -> break
            fi;
            kind = (awake < cores -> SEARCH : STANDBY)
        };
        atomic {
            if
            :: kind == STANDBY && standby -> break
            :: else -> standby = standby || kind == STANDBY
            fi
        };
        remove(chosen);
        if
        :: taken ->
            d_step { awake = awake + (kind == SEARCH); searchers = searchers + (kind == SEARCH) };
            d_step {
                assert(order[chosen] == NONE);
                order[chosen] = kind;
                others[chosen] = (kind == SEARCH -> count - 1 : 0)
            };
            break
        :: else -> standby = standby && kind != STANDBY
        fi
    od;
    atomic { count = 0; chosen = 0; kind = NONE; taken = false }
}

inline search_end() {
    atomic { searchers--; taken = searchers == 0 };
#ifndef BREAK_NO_HAND_OVER
    d_step { count = (taken && root -> work : 0); taken = false };
    wake()
#endif
}

inline park() {
    d_step { awake--; sleepers = sleepers | (1 << me) };
    root = true;
    searchers--;
    if
    :: IS_WAITER ->
        d_step {
#ifndef BREAK_WATCH_TOO_LATE
            needed = awaited_done;
#endif
            watched = !awaited_done
        }
    :: else
    fi;
#ifndef BREAK_NO_SECOND_LOOK
    needed = needed || work > 0;
#endif
    d_step {
        needed || order[me] != NONE || (IS_WAITER && interrupted) ->
        interrupted = interrupted && (!IS_WAITER || needed);
        needed = false
    };
    remove(me);
    d_step {
        taken || order[me] != NONE ->
        kind = (taken -> NONE : order[me]);
        count = others[me];
        order[me] = NONE;
        others[me] = 0;
        taken = false
    };
    /* A standby's short sleep is the time that this step may be put off. */
    d_step { awake = awake + (kind != SEARCH); searchers = searchers + (kind != SEARCH) };
    d_step { standby = standby && kind != STANDBY; kind = NONE; count = (work > 0 -> count : 0) };
    wake()
}

#define LOCALS byte chosen, count; mtype kind = NONE; bool taken

proctype worker(byte me) {
    LOCALS;
    bool needed, leaving;
    searchers++;
    do
    :: IS_WAITER && awaited_done -> leaving = true; break
    :: d_step { work > 0 -> work-- }; break
    :: work == 0 && !(IS_WAITER && awaited_done) -> park()
    od;
    search_end();
    d_step { started = started + !leaving; waiter_gone = waiter_gone || IS_WAITER }
}

proctype finisher() {
    awaited_done = true;
    interrupted = watched
}

init {
    LOCALS;
    byte published, each;
    atomic {
        select (cores : 1 .. WORKERS);
        select (units : 1 .. WORKERS);
        select (each : 1 .. units);
        run worker(0);
        run worker(1);
        if
        :: units == 1 -> run finisher()
        :: else -> waiter_gone = true
        fi
    };
    do
    :: d_step { published < units -> published = published + each; work = work + each };
        if
        :: root -> count = (searchers == 0 -> each : 0); wake()
        :: else
        fi
    :: else -> break
    od;
    /* Once nothing can move, a worker may be parked only because there is nothing for it. */
    timeout;
    assert(started == units && waiter_gone)
}
