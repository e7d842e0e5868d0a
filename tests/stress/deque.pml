/* The deque of jobs/deque.h: an owner who pushes, pops and grows the ring, against two thieves.
 * Every id must be taken exactly once.
 *
 * Memory order: each statement is one atomic access, and Spin interleaves them, so this assumes
 * sequential consistency. The C code asks for exactly that on `top`, `bottom` and `ring`. Its cells
 * are relaxed, and the model does not check the argument for that, which is in deque.h.
 *
 * Each BREAK_ variant is a mistake that the search must find.
 */
#define IDS 4
#define MOVES 6
#define STEALS 2

/* The first ring has 2 cells, and the second 4. */
#define SIZE(r) (2 << (r))
#define CELL(r, position) cells[2 * (r) + (position) % SIZE(r)]

short top, bottom;
bit ring;
byte cells[6];
bool taken[IDS + 1];
byte pushed, finished;

inline take(id) {
    d_step { assert(id != 0 && !taken[id]); taken[id] = true; id = 0 }
}

inline exchange_top(expected, won) {
    d_step {
        won = top == expected;
        top = top + won
    }
}

active proctype owner() {
    short t, last, room_until;
    byte id, moves;
    bool won;
    do
    :: moves < MOVES && pushed < IDS ->
        if
        :: bottom >= room_until -> room_until = top + SIZE(ring)
        :: else
        fi;
        if
        :: bottom >= room_until ->
            t = top;
#ifdef BREAK_RING_PUBLISHED_EARLY
            ring = 1;
#endif
            do
            :: t < bottom -> CELL(1, t) = CELL(0, t); t++
            :: else -> break
            od;
            ring = 1
        :: else
        fi;
        d_step { pushed++; CELL(ring, bottom) = pushed };
        d_step { bottom++; moves++; t = 0 }
    :: moves < MOVES ->
        last = bottom - 1;
        if
        :: last < top
        :: else ->
#ifdef BREAK_STORE_LOAD_ORDER
            /* What a processor may make of a release store and an acquire load. */
            t = top;
            bottom = last;
#else
            bottom = last;
            t = top;
#endif
            if
            :: t < last -> won = true
            :: else ->
                if
                :: t == last -> exchange_top(t, won)
                :: else
                fi;
                bottom = last + 1
            fi;
            if
            :: won -> id = CELL(ring, last); take(id)
            :: else
            fi
        fi;
        d_step { moves++; t = 0; last = 0; won = false }
    :: moves == MOVES -> break
    od;

    /* What nobody took must still be there. */
    finished == 2;
    atomic {
        do
        :: top < bottom -> id = CELL(ring, top); take(id); top++
        :: else -> break
        od;
        for (id : 1 .. pushed) {
            assert(taken[id])
        }
    }
}

active [2] proctype thief() {
    short t;
    bit r;
    byte id, tries;
    bool won;
    do
    :: tries < STEALS ->
        t = top;
        if
        :: t < bottom ->
            r = ring;
            id = CELL(r, t);
            exchange_top(t, won);
            if
            :: won -> take(id)
            :: else
            fi
        :: else
        fi;
        d_step { tries++; t = 0; r = 0; id = 0; won = false }
    :: else -> break
    od;
    finished++
}
