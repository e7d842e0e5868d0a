// The naive model's ids and row order, which programs and journals rely on bit for bit.
//
// Ids: freed indices are a stack, and an index's generation rises by two for each life.
// Rows: entities with the same components and shared values form a group. A row joins its group at
// the end, and the group's last row fills the gap that it leaves. Groups come in the order in which
// they last became non-empty.
#ifndef TESTS_MODEL_ORDER_H
#define TESTS_MODEL_ORDER_H

#include "stress/model_naive.h"

/// Gives a new entity its id, and a row.
void order_enter(naive *state, name who);
/// Moves the entity's row, if what it has now belongs in another group.
void order_update(naive *state, name who);
/// The same for all the rows of a group, which have changed alike.
void order_update_group(naive *state, name member);
/// Frees the entity's id and its row.
void order_leave(naive *state, name who);

/// The same for groups that differ only in their shared values.
uint64_t order_archetype(const group *of);

#endif
