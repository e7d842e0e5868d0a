// The spatial grid of grid.h, for C++17: one that a system fills, and that lambdas search.
#ifndef WEFT_GRID_HPP
#define WEFT_GRID_HPP

#include <weft/grid.h>
#include <weft/weft.hpp>

namespace weft {

/// Creates a grid, and destroys it. It moves, and does not copy. Null if creating it failed.
/// A system that searches it must declare WEFT_READ_MEMORY(grid).
class grid : public detail::pointer_owner<weft_grid, weft_grid_destroy> {
  public:
    /// The members of a component that are its coordinates: `{&Position::x, &Position::y}`.
    template <class T> struct axes { float T::*x = nullptr, T::*y = nullptr, T::*z = nullptr; };

    struct point {
        float x = 0, y = 0, z = 0;
    };

    explicit grid(const weft_grid_desc &desc) : pointer_owner(weft_grid_create(&desc)) {}
    explicit grid(float cell_size) : grid(weft_grid_desc{cell_size, {}, false, {}, {}, {}}) {}

    /// Adds a system that rebuilds the grid, in parallel, from the entities that have a plain `T`.
    /// Terms in `desc` choose among them. The grid must last until the world's last step.
    template <class T>
    weft_system add_system(world_ref &world, const char *name, axes<T> members,
                           weft_system_desc desc = {}) {
        weft_term own[] = {WEFT_READ(world.id<T>()), WEFT_WRITE_MEMORY(get())};
        own[1].name = "the grid";
        if (!own[0].component.id) return {};
        return world.add_system<detail::in_once>(name, builder<T>{get(), members}, desc, own, 2);
    }

    /// Calls `visit(const weft_grid_hit &)` for each point within the radius, and returns how many
    /// it visited. If `visit` returns a bool, false ends the search.
    template <class F>
    uint32_t query(point centre, float radius, F visit, uint32_t layer = 0) const {
        auto call = [](const weft_grid_hit *hit, void *user) noexcept -> bool {
            F &function = *static_cast<F *>(user);
            if constexpr (std::is_void_v<decltype(function(*hit))>) {
                function(*hit);
                return true;
            } else {
                return function(*hit);
            }
        };
        weft_grid_query_desc desc{{centre.x, centre.y, centre.z}, radius, layer, call, &visit};
        return weft_grid_query(get(), &desc);
    }

  private:
    template <class T> struct builder {
        weft_grid *cells;
        axes<T> members;

        void operator()(weft_batch &batch) {
            weft_each_desc pass{};
            pass.each = put;
            pass.user = this;
            pass.unfiltered = true;
            weft_status status = weft_grid_begin(cells, batch.total_rows);
            if (status == WEFT_OK) {
                weft_batch_each(&batch, &pass);
                status = weft_grid_build(cells, batch.pool);
            }
            weft_batch_fail(&batch, status, "the grid could not be built");
        }

        static void put(weft_batch *batch) {
            const auto *self = static_cast<const builder *>(batch->user);
            const T *rows = WEFT_CONST_COLUMN(batch, T, 0);
            auto column = [rows](float T::*member) { return member ? &(rows->*member) : nullptr; };
            weft_grid_input input{};
            input.first = batch->first;
            input.count = batch->count;
            input.x = column(self->members.x);
            input.y = column(self->members.y);
            input.z = column(self->members.z);
            input.stride = sizeof(T);
            input.entities = batch->entities;
            weft_grid_put(self->cells, &input);
        }
    };
};

} // namespace weft

#endif
