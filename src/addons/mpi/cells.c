// Lattices that are divided among the ranks: their cells to bytes and back.
#include "records.h"

#include <inttypes.h>

enum { WALKED_BYTES = 1 << 18 }; ///< In one patch of a walk, unless a single cell is larger.

char *wc_patch_at(const weft_domain *domain, const wc_patch *patch, uint32_t x, uint32_t y,
                  uint32_t z) {
    const weft_box *box = &patch->box;
    size_t row = (size_t)wc_within(domain, box, 2, z) * box->size[1] + wc_within(domain, box, 1, y);
    return patch->values + (row * box->size[0] + wc_within(domain, box, 0, x)) * patch->type.size;
}

/// Both patches have all of `part`, which does not run past an end.
static void copy_cells(const weft_domain *domain, const wc_patch *to, const wc_patch *from,
                       weft_box part) {
    for (uint32_t z = part.first[2]; z < part.first[2] + part.size[2]; z++)
        for (uint32_t y = part.first[1]; y < part.first[1] + part.size[1]; y++)
            memcpy(wc_patch_at(domain, to, part.first[0], y, z),
                   wc_patch_at(domain, from, part.first[0], y, z), part.size[0] * to->type.size);
}

static bool put_patch(weft_cluster *c, wc_bytes *out, const wc_patch *from, weft_box part) {
    wc_put(c, out, &(wc_head){0}, sizeof(wc_head));
    wc_type_put(c, out, &from->type);
    wc_put(c, out, &part, sizeof part);
    wc_patch to = {from->type, part, wc_grow(c, out, wc_volume(part) * from->type.size)};
    if (to.values) copy_cells(&c->info.domain, &to, from, part);
    return to.values != NULL;
}

bool wc_patch_take(weft_cluster *c, wc_reader *reader, const weft_domain *domain, wc_patch *out) {
    *out = (wc_patch){0};
    if (!wc_take(reader, 1, sizeof(wc_head))) return wc_malformed(c);
    if (!wc_type_take(c, reader, &out->type)) return false;
    bool listed = false;
    for (uint32_t i = 0; i < c->lattice_count; i++)
        listed |= c->desc.lattices[i].component.id == out->type.component.id;
    if (!listed)
        return wc_fail(c, WEFT_ERROR_SCHEMA, "the cluster does not list the lattice %s",
                       out->type.name);
    const weft_box *box = wc_take(reader, 1, sizeof *box);
    if (!box) return wc_malformed(c);
    for (int axis = 0; axis < 3; axis++)
        if ((uint64_t)box->first[axis] + box->size[axis] > domain->cells[axis])
            return wc_malformed(c);
    out->box = *box;
    out->values = wc_take(reader, wc_volume(*box), out->type.size);
    return out->values || wc_malformed(c);
}

void wc_patch_post(weft_cluster *c, const wc_patch *from, weft_box part, const weft_box *boxes,
                   uint32_t skipped) {
    for (uint32_t r = 0; r < c->info.ranks; r++) {
        weft_box shared[8];
        uint32_t count = r == skipped ? 0 : wc_intersect(&c->info.domain, part, boxes[r], shared);
        for (uint32_t i = 0; i < count; i++) put_patch(c, wc_outbox(c, r), from, shared[i]);
    }
}

/// Opens a lattice that should have the shape of `held`.
static bool open_lattice(weft_cluster *c, weft_component component, weft_box held, bool write,
                         weft_cells *cells, wc_patch *out) {
    *out = (wc_patch){.box = held};
    if (!wc_ok(c) || !wc_type_of(c, component, &out->type) ||
        !wc_check(c, weft_lattice_open(c->world, component, 0, write, cells), "opening a lattice"))
        return false;
    out->values = (char *)cells->values;
    return wc_volume(held) == 0 || memcmp(cells->shape.size, held.size, sizeof held.size) == 0 ||
           wc_fail(c, WEFT_ERROR_STATE, "the lattice %s has been set: leave that to the cluster",
                   out->type.name);
}

bool wc_lattice_patch(weft_cluster *c, weft_component component, wc_patch *out) {
    return open_lattice(c, component, c->info.held, false, &(weft_cells){0}, out);
}

void wc_patch_store(weft_cluster *c, const wc_patch *patch) {
    const weft_box *box = &patch->box;
    weft_cells cells;
    wc_patch all;
    if (!open_lattice(c, patch->type.component, c->info.held, true, &cells, &all)) return;
    for (uint32_t z = box->first[2]; z < box->first[2] + box->size[2]; z++)
        for (uint32_t y = box->first[1]; y < box->first[1] + box->size[1]; y++)
            memcpy(weft_cells_edit(&cells, weft_held_cell(&c->info, box->first[0], y, z),
                                   box->size[0]),
                   wc_patch_at(&c->info.domain, patch, box->first[0], y, z),
                   box->size[0] * patch->type.size);
}

/// Gives `visit` a box in parts: it halves the slowest axis that it can until they are small.
static void walk_box(weft_cluster *c, const wc_patch *from, weft_box box, wc_bytes *record,
                     wc_record_fn *visit, void *user) {
    if (wc_volume(box) > 1 && wc_volume(box) * from->type.size > WALKED_BYTES) {
        uint32_t axis = box.size[2] > 1 ? 2 : box.size[1] > 1;
        wc_cut cut = {axis, box.first[axis] + box.size[axis] / 2};
        walk_box(c, from, wc_half(box, cut, false), record, visit, user);
        walk_box(c, from, wc_half(box, cut, true), record, visit, user);
        return;
    }
    record->size = 0;
    if (wc_volume(box) > 0 && put_patch(c, record, from, box)) visit(wc_read(*record), user);
}

bool wc_cells_walk(weft_cluster *c, wc_record_fn *visit, void *user) {
    wc_bytes record = {0};
    wc_patch all;
    for (uint32_t i = 0; i < c->lattice_count; i++)
        if (wc_lattice_patch(c, c->desc.lattices[i].component, &all))
            walk_box(c, &all, c->info.owned, &record, visit, user);
    wc_free(c, &record);
    return wc_ok(c);
}

void wc_lattices_reset(weft_cluster *c) {
    const weft_cluster_info *info = &c->info;
    weft_lattice_desc shape;
    for (int axis = 0; axis < 3; axis++) {
        shape.size[axis] = info->held.size[axis];
        shape.wraps[axis] =
            info->domain.wraps[axis] && shape.size[axis] == info->domain.cells[axis];
    }
    if (c->lattice_count > 0 && wc_volume(info->held) > WEFT_MAX_CELLS)
        wc_fail(c, WEFT_ERROR_LIMIT,
                "its lattices would have %" PRIu64
                " cells, where 2^30 is the most: use more ranks, "
                "or a greater cell_weight",
                wc_volume(info->held));
    for (uint32_t i = 0; wc_ok(c) && i < c->lattice_count; i++)
        wc_check(c, weft_lattice_set(c->world, c->desc.lattices[i].component, &shape),
                 "setting a lattice");
}

void wc_lattices_post(weft_cluster *c, weft_box owned, weft_box held) {
    wc_patch all;
    for (uint32_t i = 0; i < c->lattice_count; i++)
        if (open_lattice(c, c->desc.lattices[i].component, held, false, &(weft_cells){0}, &all))
            wc_patch_post(c, &all, owned, WC_ITEMS(weft_box, c->held), UINT32_MAX);
}

void wc_halos_post(weft_cluster *c) {
    wc_patch all;
    for (uint32_t i = 0; i < c->lattice_count; i++)
        if (c->desc.lattices[i].copied && wc_lattice_patch(c, c->desc.lattices[i].component, &all))
            wc_patch_post(c, &all, c->info.owned, WC_ITEMS(weft_box, c->held), c->info.rank);
}
