/* The set of jobs/tree.c, three words high, as jobs/teams.c uses it: two publishers add their
 * teams, while two workers remove teams in which they found no work.
 *
 * Teams 0 and 1 share a word, and team 2 has its own. Every access is sequentially consistent, as
 * in C. Once a publisher has added its team, either a reader can find the team, or a worker is in
 * a removal and will publish the work again.
 *
 * Each BREAK_ variant is a mistake that the search must find.
 */
#define TEAMS 3

bool work[TEAMS], published[TEAMS];
byte low[2] = 0, middle = 3;
bool root = true;
bool removing[2], must_publish[2];

#define WORD(team) (team / 2)
#define BIT(team) (1 << (team % 2))
#define FOUND(team) (root && (middle >> WORD(team) & 1) && (low[WORD(team)] & BIT(team)))
#define HIDDEN(team) (published[team] && !FOUND(team))

inline add(team) {
    d_step { was_set = (low[WORD(team)] & BIT(team)) != 0; low[WORD(team)] = low[WORD(team)] | BIT(team) };
#ifdef BREAK_STOP_AT_A_SET_BIT
    if
    :: was_set -> goto added
    :: else
    fi;
#endif
    middle = middle | (1 << WORD(team));
    root = true;
added:
    was_set = false
}

proctype publisher(byte team) {
    bool was_set;
    work[team] = true;
    add(team);
    published[team] = true;
    assert(!HIDDEN(team) || removing[0] || removing[1])
}

proctype remover(byte me) {
    byte team;
    bool was_set, hid;
    atomic { select (team : 0 .. TEAMS - 1); removing[me] = true };
    low[WORD(team)] = low[WORD(team)] & ~BIT(team);
    if
    :: low[WORD(team)] == 0 ->
        middle = middle & ~(1 << WORD(team));
        if
#ifndef BREAK_NO_SECOND_READ
        :: low[WORD(team)] != 0 -> middle = middle | (1 << WORD(team)); root = true; hid = true
#endif
        :: else ->
            if
            :: middle == 0 ->
                root = false;
                if
                :: middle != 0 -> root = true; hid = true
                :: else
                fi
            :: else
            fi
        fi
    :: else
    fi;
#ifndef BREAK_WORK_NOT_READ_AGAIN
    if
    :: work[team] -> add(team); hid = true
    :: else
    fi;
#endif
    d_step { must_publish[me] = hid; removing[me] = false }
}

init {
    byte second;
    bool missed;
    atomic {
        select (second : 0 .. TEAMS - 1);
        run publisher(0);
        run publisher(second);
        run remover(0);
        run remover(1)
    };
    /* A reader at any one moment. If it misses published work, somebody must publish again. */
    if
    :: HIDDEN(0) || HIDDEN(second) -> missed = true
    :: timeout
    fi;
    timeout;
    assert(!HIDDEN(0) && !HIDDEN(second));
    assert(!missed || must_publish[0] || must_publish[1])
}
