// Checks every invariant of a world's insides. It is slow, so it lives with the tests.
#ifndef TESTS_VALIDATE_H
#define TESTS_VALIDATE_H

#include <weft/types.h>

/// NULL if the world is sound, or else the place and text of the first broken invariant. Call it
/// between steps or from an exclusive system. It changes nothing, and uses no memory of the world.
const char *validate_world(const weft_world *world);

/// What one world's content stamps stood for when they were last looked at. Starts zeroed.
typedef struct stamp_history {
    struct stamp_note *notes;
    size_t count, capacity;
} stamp_history;

/// As validate_world, for the rule that content never changes under a stamp of an earlier epoch.
const char *validate_stamps(const weft_world *world, stamp_history *history);
void stamp_history_free(stamp_history *history);

// For the validator's own files.

const char *validate_store(const weft_world *world);
struct wf_component;
const char *validate_lattice(const weft_world *world, const struct wf_component *component);
const char *validate_links(const weft_world *world);
const char *validate_indexes(const weft_world *world);

#define VALIDATE_TEXT_(line) #line
#define VALIDATE_LINE_(line) VALIDATE_TEXT_(line)
#define HOLDS(invariant)                                                                           \
    do {                                                                                           \
        if (!(invariant)) return __FILE__ ":" VALIDATE_LINE_(__LINE__) ": " #invariant;            \
    } while (0)
#define SOUND(part)                                                                                \
    do {                                                                                           \
        const char *broken = (part);                                                               \
        if (broken) return broken;                                                                 \
    } while (0)

#endif
