// Queries and snapshots that destroy themselves. They move, and do not copy.
//
// One that came from a weft::world, or from what that gives a system or an observer, may outlive
// it, and is then null. One that came from any other weft::world_ref must be destroyed before the
// world.
#ifndef WEFT_CPP_HANDLES_HPP
#define WEFT_CPP_HANDLES_HPP

#include <weft/cpp/binding.hpp>

#include <memory>

namespace weft {

class world_ref;

namespace detail {

/// A place in the ring of a world's handles, by which the world tells them that it has gone.
class ring {
  public:
    ring() = default;
    ring(const ring &) = delete;
    ring &operator=(const ring &) = delete;
    ~ring() {
        leave();
    }

    void join(ring &other) noexcept {
        leave();
        previous_ = &other;
        next_ = std::exchange(other.next_, this);
        next_->previous_ = this;
    }

    void replace(ring &other) noexcept {
        join(other);
        other.leave();
        world = std::exchange(other.world, nullptr);
    }

    void forget_world() noexcept {
        while (next_ != this) {
            next_->world = nullptr;
            next_->leave();
        }
    }

    weft_world *world = nullptr;

  private:
    void leave() noexcept {
        previous_->next_ = next_;
        next_->previous_ = previous_;
        previous_ = next_ = this;
    }

    ring *previous_ = this, *next_ = this;
};

template <class Handle, weft_status (*Destroy)(weft_world *, Handle)> class owner {
  public:
    owner() = default;
    owner(ring &handles, weft_world *world, Handle handle) noexcept : handle_(handle) {
        if (!handle.id) return; // It may have been refused because other threads are running.
        ring_.join(handles);
        ring_.world = world;
    }
    owner(owner &&other) noexcept : handle_(other.handle_) {
        ring_.replace(other.ring_);
    }
    owner &operator=(owner &&other) noexcept {
        if (this == &other) return *this;
        if (*this) Destroy(world(), handle_);
        handle_ = other.handle_;
        ring_.replace(other.ring_);
        return *this;
    }
    ~owner() {
        if (*this) Destroy(world(), handle_);
    }

    /// False if it could not be created, has been moved from, or has outlived its world.
    explicit operator bool() const noexcept {
        return world() && handle_.id;
    }

    /// For the C API.
    operator Handle() const noexcept {
        return world() ? handle_ : Handle{};
    }

  protected:
    weft_world *world() const noexcept {
        return ring_.world;
    }

  private:
    ring ring_;
    Handle handle_{};
};

template <class T, void (*Destroy)(T *)> struct destroyer {
    void operator()(T *object) const noexcept {
        Destroy(object);
    }
};
template <class T, void (*Destroy)(T *)>
using owned_pointer = std::unique_ptr<T, destroyer<T, Destroy>>;

/// Owns what the C API names by a pointer.
template <class T, void (*Destroy)(T *)> class pointer_owner {
  public:
    /// For the C API. NULL if it could not be created, or has been moved from.
    operator T *() const noexcept {
        return get();
    }

  protected:
    explicit pointer_owner(T *object) noexcept : object_(object) {}

    T *get() const noexcept {
        return object_.get();
    }

  private:
    owned_pointer<T, Destroy> object_;
};

/// In a query's list of terms, `T` stands for `T &`.
template <class T> using query_parameter = std::conditional_t<std::is_pointer_v<T>, T, T &>;

// No pointer can reach this, but for all that the compiler knows, any call out of the file changes
// it. So where it can prove this unchanged, Weft has not been called.
static unsigned outside_calls;
[[gnu::used]] static void count_outside_call() {
    outside_calls++;
}

/// Visits the rows of a plain loop, until a visit has moved them. The test would keep a loop from
/// being vectorised, so it is compiled away if the visit calls nothing.
struct movable_rows {
    const uint64_t *layout_version;

    template <class Visit> void each(uint32_t rows, Visit visit) const {
        const uint64_t version = *layout_version;
        for (uint32_t row = 0; row < rows; row++) {
            const unsigned before = outside_calls;
            visit(row);
            const unsigned calls = outside_calls - before;
            if (!__builtin_constant_p(calls) && *layout_version != version) break;
        }
    }
};

/// It owns the function, so that no column can alias the captures.
template <class Terms, class F>
weft_status run_loop(weft_world *world, weft_query query, F function) {
    using list = typename signature_of<F>::list;
    static_assert(list::places & in_loop, "weft: this parameter is for systems only. For commands, "
                                          "a plain loop uses world.commands()");
    weft_iter it = weft_query_iter(world, query);
    while (weft_iter_next(&it))
        list::template call<Terms>(function, &it.batch, it.batch.count, nullptr,
                                   movable_rows{it.layout_version_});
    return it.status;
}

} // namespace detail

/// A cached query: `weft::query<Position, const Velocity, const Mass *, weft::without<Frozen>>`.
template <class... Term> class query : public detail::owner<weft_query, weft_query_destroy> {
  public:
    using owner::owner;

    uint32_t count() const {
        return weft_query_count(world(), *this);
    }

    /// Calls `function` for each row, in order, on this thread. It may take the entity and any of
    /// the query's terms, in any order. A structural change spoils the row's references, and
    /// ends the loop after that row with an error.
    template <class F> weft_status each(F function) const {
        return detail::run_loop<terms>(world(), *this, std::move(function));
    }

  private:
    friend world_ref;
    using terms = detail::parameters<detail::query_parameter<Term>...>;
    static_assert(terms::places & detail::in_loop && terms::term_count == sizeof...(Term),
                  "weft: a query's terms are components, tags, with, without, shared, "
                  "targets and sources");
};

/// See snapshot.h.
class snapshot : public detail::owner<weft_snapshot, weft_snapshot_destroy> {
  public:
    using owner::owner;

    weft_status take() {
        return weft_snapshot_take(world(), *this);
    }
    weft_status restore() const {
        return weft_snapshot_restore(world(), *this);
    }
};

} // namespace weft

#endif
