// What a system's lambda may take, besides its components:
//
//   T &          writes the row's T           T *, const T *   the same, or null if it has none
//   const T &    reads it                     a tag            rows have the tag
//   entity       the row's entity             weft_batch &     for the C API; its `user` is private
#ifndef WEFT_CPP_PARAMETERS_HPP
#define WEFT_CPP_PARAMETERS_HPP

#include <weft/cpp/registry.hpp>

namespace weft {

/// Rows have the component, or lack it.
template <class T> struct with {};
template <class T> struct without {};

/// weft_batch.dt, in seconds.
struct delta_time {
    float seconds;
    operator float() const {
        return seconds;
    }
};

namespace detail {
template <class T> struct pointer {
    T *value;
    T &operator*() const {
        return *value;
    }
    T *operator->() const {
        return value;
    }
};
} // namespace detail

/// Reads the row's component, in the chunks where it may have changed: see WEFT_CHANGED.
template <class T> struct changed : detail::pointer<const T> {};
/// The row's value of a shared component.
template <class T> struct shared : detail::pointer<const T> {};
/// `singleton<const T>` reads it. Only a system that runs once or exclusively may write it.
template <class T> struct singleton : detail::pointer<T> {};
/// This batch's part of a total, whose described fields are added into the singleton.
template <class T> struct sum : detail::pointer<T> {};

/// Any entity's component. Only a system that runs once or exclusively may leave out the `const`.
template <class T> struct lookup {
    weft_batch *batch;
    uint32_t term;

    /// Null if the entity is dead or lacks it.
    T *operator[](entity other) const {
        if constexpr (std::is_const_v<T>)
            return static_cast<T *>(weft_lookup_peek(batch, term, other, sizeof(T)));
        else
            return static_cast<T *>(weft_lookup_edit(batch, term, other, sizeof(T)));
    }
};

/// Posts to the type's channel.
template <class T> struct outbox {
    weft_batch *batch;
    uint32_t term;

    weft_status post(const T &value, entity target = {}) const {
        weft_message message = detail::message_of({}, value, target);
        return weft_batch_post(batch, term, &message);
    }
};

namespace detail {
template <class T> struct message_list {
    const T *data;
    uint32_t count;

    const T *begin() const {
        static_assert(!std::is_empty_v<T>, "weft: an empty message has no data: use `count`");
        return data;
    }
    const T *end() const {
        return data + count;
    }
    const T &operator[](uint32_t index) const {
        return begin()[index];
    }
};
} // namespace detail

/// The channel's messages that the system has not seen: `count`, `[index]` and a range-for.
template <class T> struct messages : detail::message_list<T> {
    const entity *targets; ///< One for each message. It is null if the message has none.
};

/// Those of them that were sent to the row's entity.
template <class T> struct inbox : detail::message_list<T> {};

/// One entity's targets or sources, as in weft_links.
template <class T> struct links {
    const entity *entities;
    const T *values; ///< Null for an empty type, and for sources unless the kind is symmetric.
    uint32_t count;

    explicit links(weft_links list)
        : entities(list.entities), values(static_cast<const T *>(list.values)), count(list.count) {}

    const entity *begin() const {
        return entities;
    }
    const entity *end() const {
        return entities + count;
    }
    /// Null if there is none.
    entity first() const {
        return count > 0 ? entities[0] : entity{};
    }
};

namespace detail {
template <class T> struct link_reader {
    weft_batch *batch;
    uint32_t term;

    links<T> operator[](entity e) const {
        return links<T>(weft_batch_links(batch, term, e));
    }
};
} // namespace detail

/// Any entity's targets, or its sources, by `[entity]`. They filter no rows.
template <class T> struct targets : detail::link_reader<T> {};
template <class T> struct sources : detail::link_reader<T> {};

/// Changes that are made at the end of the phase, as in command.h. In a system it lasts until the
/// lambda returns. Otherwise it lasts until the world that gave it is moved or destroyed.
class commands {
  public:
    commands(weft_commands *list, const detail::registry &types) : list_(list), types_(&types) {}

    operator weft_commands *() const {
        return list_;
    }

    /// The entity is provisional until playback.
    template <class... T> entity create(const T &...values) const {
        std::initializer_list<weft_value> list{detail::value_of(types_->id<T>(), values)...};
        return weft_defer_create(list_, list.begin(), sizeof...(T));
    }
    weft_status destroy(entity e) const {
        return weft_defer_destroy(list_, e);
    }
    template <class T> weft_status add(entity e) const {
        return detail::registry::call_<T, weft_defer_add>(*types_, list_, e);
    }
    template <class T> weft_status remove(entity e) const {
        return detail::registry::call_<T, weft_defer_remove>(*types_, list_, e);
    }
    template <class T> weft_status set(entity e, const T &value) const {
        return detail::registry::call_<T, weft_defer_set>(
            *types_, list_, e, detail::stored_data(value), detail::stored_size<T>());
    }
    template <class T> weft_status enable(entity e, bool enabled) const {
        return detail::registry::call_<T, weft_defer_enable>(*types_, list_, e, enabled);
    }
    template <class T>
    weft_status set_link(entity source, entity target, const T &value = {}) const {
        return weft_defer_set_link(list_, source, types_->link_id<T>(), target,
                                   detail::stored_data(value), detail::stored_size<T>());
    }
    template <class T> weft_status remove_link(entity source, entity target = {}) const {
        return weft_defer_remove_link(list_, source, types_->link_id<T>(), target);
    }
    weft_status set_parent(entity child, entity parent) const {
        return weft_defer_set_parent(list_, child, parent);
    }

  private:
    weft_commands *list_;
    const detail::registry *types_;
};

} // namespace weft

#endif
