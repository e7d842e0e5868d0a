/* The tree of members in jobs/members.c: an owner who opens two loops in turn in the same memory,
 * and three helpers who may come late. Two of them share a lane, and all share a set.
 *
 * Every access is sequentially consistent, as in C, and each exchange loop is one step. No helper
 * may be at work in a loop once its owner has gone on, and every count must return to zero.
 *
 * Each BREAK_ variant is a mistake that the search must find.
 */
#define ENTERING 255
#define SET 2

byte generation, members, over;
bool open;
byte node[3];

#define ADMITS (open && generation == id)
#define ON_PATH(level) node[(level == 0 -> lane : SET)]

inline leave() {
    d_step { ON_PATH(0)--; count = ON_PATH(0) };
    if
    :: count == 0 ->
        d_step { node[SET]--; count = node[SET] };
        if
        :: count == 0 -> members--
        :: else
        fi
    :: else
    fi
}

proctype helper(byte lane) {
    byte id, level, count;
    bool entered;
    d_step { open -> id = generation };
    do
    :: level < 2 ->
        d_step {
            count = ON_PATH(level);
            if
            :: count == 0 -> ON_PATH(level) = ENTERING
            :: count > 0 && count != ENTERING -> ON_PATH(level)++
            :: else
            fi
        };
        if
        :: count == 0 -> level++
#ifdef BREAK_FOLLOW_THE_FIRST
        :: else -> entered = true; break
#else
        :: else -> entered = count != ENTERING; break
#endif
        fi
    :: level == 2 -> d_step { entered = ADMITS; members = members + entered }; break
    od;
    do
    :: d_step { level > 0 -> level--; ON_PATH(level) = entered }
    :: else -> break
    od;
    if
    :: entered ->
        if
#ifdef BREAK_GATE_NOT_READ_AGAIN
        :: true ->
#else
        :: ADMITS ->
#endif
            assert(generation == id && over < id);
            open = false
        :: else
        fi;
        leave()
    :: else
    fi
}

init {
    atomic { run helper(0); run helper(0); run helper(1) };
    do
    :: generation < 2 ->
        d_step { generation++; open = true; members = 1 };
        d_step { open = false; members-- };
        members == 0 || timeout;
        d_step { assert(members == 0); over = generation }
    :: else -> break
    od;
    timeout;
    assert(members == 0 && node[0] == 0 && node[1] == 0 && node[SET] == 0)
}
