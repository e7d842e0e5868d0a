// Making the nth allocation or copy fail, for the tests that try every n.
#ifndef TESTS_FAULTS_H
#define TESTS_FAULTS_H

#include "support/hooks.h"
#include "support/stress.h"

#include <weft/weft.h>

#define CHECK(condition) ((condition) ? (void)0 : fault_fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == WEFT_OK)
_Noreturn void fault_fail(const char *file, int line, const char *what);

typedef enum fault_way {
    ONE_ALLOCATION,
    ALL_ALLOCATIONS, // from the nth on, so that backing out may need none
    ONE_COPY,
    FAULT_WAYS,
} fault_way;

/// One try of one operation.
typedef struct trial {
    fault_way way;
    uint32_t nth; ///< From 1. Zero: nothing fails.
    test_heap heap;
    test_log log;
    _Atomic uint64_t fail_from;
    _Atomic int64_t *copies_left;
} trial;

weft_allocator trial_allocator(trial *it);
weft_world_desc trial_world(trial *it, uint32_t threads, weft_mode mode);

/// `copies_left` is what a copy hook counts down, failing as it reaches zero. It may be NULL.
void trial_arm(trial *it, _Atomic int64_t *copies_left);
/// False if there was no nth to fail.
bool trial_disarm(trial *it);
/// The status that the failure should cause.
weft_status trial_status(const trial *it);

/// Calls `attempt` in each way with n = 0, 1, 2... until it returns false for one above zero.
/// Checks that each leaves no memory behind, and that something did fail.
void try_every_fault(const char *name, bool (*attempt)(trial *it, void *user), void *user);

void check_valid(const weft_world *world);
/// A hash that owes nothing to earlier ones.
uint64_t fresh_hash(weft_world *world);

void fail_in_acts(uint64_t seed);
void fail_in_calls(uint64_t seed);
void fail_in_creation(uint64_t seed);
void fail_in_steps(uint64_t seed);

#endif
