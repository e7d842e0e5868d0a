// Ranks the requests to the view.
#include "director.h"

/// Zeroed if it is over, or has yet to be made.
static request as_of(request r, uint64_t now) {
    if (r.step > now || now - r.step >= r.steps) return (request){0};
    r.strength *= 1 - (float)(now - r.step) / (float)r.steps;
    return r;
}

static bool outranks(request a, request b) {
    if (!a.steps || !b.steps) return a.steps != 0;
    if (a.priority != b.priority) return a.priority > b.priority;
    return a.strength != b.strength ? a.strength > b.strength : a.step >= b.step;
}

void director_ask(director *d, control which, request asked) {
    request *held = d->requests[which], *least = held;
    for (int i = 1; i < DIRECTOR_REQUESTS; i++)
        if (outranks(as_of(*least, asked.step), as_of(held[i], asked.step))) least = &held[i];
    if (outranks(asked, as_of(*least, asked.step))) *least = asked;
}

request director_settle(director *d, control which, uint64_t now) {
    request winner = {0};
    for (request *r = d->requests[which]; r < d->requests[which] + DIRECTOR_REQUESTS; r++) {
        if (r->step > now) *r = (request){0};
        if (outranks(as_of(*r, now), winner)) winner = as_of(*r, now);
    }
    return winner;
}
