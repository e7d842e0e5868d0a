/* The parking and waking of jobs/sleep.c: a submitter who never helps, and three workers.
 *
 * No job ever finishes, so each needs a worker of its own, and one lost wake-up leaves a job
 * unstarted. The core count is chosen at the start, to cover the standby too.
 * The first worker is a waiter, who leaves once a job outside the model is done; it watches that
 * job, and must neither sleep through its end nor take a wake-up away with it.
 *
 * Memory order: this assumes sequential consistency, which the C code asks for on every access
 * modelled here. A critical section is one step where what it does outside the lock's protection is
 * a single access, and several steps under `locked` otherwise. The queues are one counter, so the
 * look for work is one step; in C it reads each queue in turn, and finds any job that stays put.
 *
 * Left out: wj_park_on, whose naps all time out; the main thread's own jobs and shutdown, which
 * use the same second look as the watch; and the starting of background threads.
 *
 * Each BREAK_ variant is a mistake that the search must find.
 */
#define WORKERS 3
#define JOBS 2
#define WAITER 0

mtype = { NONE, LOOK, SEARCH, STANDBY };

byte cores, work, started, sleepers, searchers;
bool standby, locked;
bool listed[WORKERS];
mtype signal[WORKERS] = NONE;
bool awaited_done, watched, watching, waiter_gone;

#define SPARE (cores + sleepers + standby > WORKERS)

inline lock() {
    d_step { !locked -> locked = true }
}

inline unlist(i) {
    listed[i] = false;
    sleepers--
}

/* Any listed worker may be the one, which covers the stack that the C code keeps. */
inline rouse(chosen) {
    atomic {
        lock();
        if
        :: listed[0] -> chosen = 0
        :: listed[1] -> chosen = 1
        :: listed[2] -> chosen = 2
        :: else -> chosen = WORKERS
        fi;
        if
        :: chosen < WORKERS && SPARE -> searchers++; signal[chosen] = SEARCH
        :: chosen < WORKERS && !SPARE && !standby -> standby = true; signal[chosen] = STANDBY
        :: else -> chosen = WORKERS
        fi
    };
    d_step {
        if
        :: chosen < WORKERS -> unlist(chosen)
        :: else
        fi;
        chosen = 0;
        locked = false
    }
}

/* One wake is the least that the C code does. */
inline wake_slow(chosen) {
    if
    :: standby && !SPARE
    :: else -> rouse(chosen)
    fi
}

inline search_end(chosen, last) {
    d_step { searchers--; last = searchers == 0 };
#ifndef BREAK_NO_HAND_OVER
    if
    :: last && sleepers > 0 ->
        if
        :: work > 0 -> wake_slow(chosen)
        :: else
        fi
    :: else
    fi;
#endif
    last = false
}

inline park(me, stay_up) {
    d_step {
        !locked ->
        signal[me] = NONE;
        listed[me] = true;
        sleepers++;
        watching = watching || me == WAITER
    };
    searchers--;
    if
    :: me == WAITER ->
        d_step {
#ifndef BREAK_WATCH_TOO_LATE
            stay_up = awaited_done;
#endif
            watched = !awaited_done
        }
    :: else
    fi;
#ifndef BREAK_NO_SECOND_LOOK
    stay_up = stay_up || work > 0;
#endif
    /* A standby's nap is the time that this step may be put off. */
    d_step {
        !locked && (stay_up || signal[me] != NONE) ->
        locked = true;
        stay_up = false;
        searchers = searchers + (signal[me] != SEARCH)
    };
    standby = standby && signal[me] != STANDBY;
    d_step {
        if
        :: listed[me] -> unlist(me)
        :: else
        fi;
        watching = watching && me != WAITER;
        signal[me] = NONE;
        locked = false
    }
}

proctype worker(byte me) {
    byte chosen;
    bool flag;
    searchers++;
    do
    :: me == WAITER && awaited_done -> search_end(chosen, flag); break
    :: d_step { work > 0 -> work-- }; search_end(chosen, flag); started++; break
    :: work == 0 && !(me == WAITER && awaited_done) -> skip; park(me, flag)
    od;
    waiter_gone = waiter_gone || me == WAITER
}

proctype finisher() {
    awaited_done = true;
    if
    :: watched ->
        d_step {
            !locked ->
            if
            :: watching && listed[WAITER] -> unlist(WAITER); signal[WAITER] = LOOK
            :: else
            fi
        }
    :: else
    fi
}

init {
    byte i, chosen;
    atomic {
        select (cores : 1 .. WORKERS);
        run worker(0);
        run worker(1);
        run worker(2);
        run finisher()
    };
    for (i : 1 .. JOBS) {
        work++;
        if
        :: sleepers > 0 ->
            if
            :: searchers == 0 -> wake_slow(chosen)
            :: else
            fi
        :: else
        fi
    };
    /* Once nothing can move, a worker may be parked only because there is nothing for it. */
    timeout;
    assert(started == JOBS && waiter_gone)
}
