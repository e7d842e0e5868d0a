// From a type to its handle in one world. The world finds it by name, and a table remembers it.
#ifndef WEFT_CPP_REGISTRY_HPP
#define WEFT_CPP_REGISTRY_HPP

#include <weft/cpp/types.hpp>
#include <weft/link.h>

#include <stdio.h>

namespace weft::detail {

/// FNV-1a, over the name and then the size.
constexpr uint64_t type_key(std::string_view name, size_t size) {
    uint64_t key = 0xcbf29ce484222325;
    for (char c : name) key = (key ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    return (key ^ size) * 0x100000001b3;
}

/// Handles by key. It keeps no handle for which it has no room.
template <class Handle, size_t Slots> class table {
  public:
    /// Whether the key is in the first slot that is tried for it, as nearly all are.
    bool in_first_slot(uint64_t key) const {
        return checks_[key % Slots] == check_of(key);
    }
    Handle first_slot(uint64_t key) const {
        return handles_[key % Slots];
    }

    /// Null if the key is not kept.
    Handle find(uint64_t key) const {
        size_t slot = slot_for(key);
        return slot < Slots ? handles_[slot] : Handle{};
    }

    Handle remember(uint64_t key, Handle handle) {
        size_t slot = slot_for(key);
        if (handle.id && slot < Slots && checks_[slot] == 0) {
            checks_[slot] = check_of(key);
            handles_[slot] = handle;
        }
        return handle;
    }

  private:
    static constexpr size_t most_probes = 8;

    /// A key's low bits choose its slot, and its high half, which fits in a compare instruction,
    /// tells it from others there. Never zero, which marks a free slot.
    static constexpr uint32_t check_of(uint64_t key) {
        return static_cast<uint32_t>(key >> 32) | 1;
    }

    /// The slot that has the key or is free, or else `Slots`.
    size_t slot_for(uint64_t key) const {
        for (size_t probe = 0; probe < most_probes; probe++) {
            size_t slot = (key + probe) % Slots;
            if (checks_[slot] == check_of(key) || checks_[slot] == 0) return slot;
        }
        return Slots;
    }

    uint32_t checks_[Slots] = {};
    Handle handles_[Slots] = {};
};

/// What the slow way needs to know of a type. It takes one argument, to keep each caller short.
struct type_facts {
    uint64_t key;
    const char *name;
    size_t size;
};

// Hidden for the reason that spelling_of is.
template <class T> struct __attribute__((visibility("hidden"))) facts_of {
    static constexpr const char *name = name_of<std::remove_cv_t<T>>;
    static constexpr uint64_t key = type_key(name, stored_size<T>());
    static constexpr type_facts all{key, name, stored_size<T>()};
};

/// Logs `"subject" problem`.
inline void log_problem(const weft_world *world, weft_status status, const char *subject,
                        const char *problem) {
    if (!world) return; // the C call that follows says so
    char message[2 * WEFT_MAX_NAME];
    (void)snprintf(message, sizeof message, "\"%s\" %s", subject, problem);
    weft_logger logger = weft_world_inspect(world).logger;
    logger.write(status, message, logger.user);
}

/// Its const functions write nothing, so systems may call them at the same time.
class registry {
  public:
    explicit registry(weft_world *world) noexcept : world_(world) {}

    /// For the C API. NULL if the world could not be created, or has been moved from.
    operator weft_world *() const noexcept {
        return world_;
    }

    /// The component that has the type's name, whether C or C++ registered it. Null, with a
    /// message, if there is none or its size is another. A world that is not const remembers it.
    template <class T> weft_component id() {
        return handle_of<T>(components_);
    }
    template <class T> weft_component id() const {
        return handle_of<T>(components_);
    }

    /// The same for a kind of link.
    template <class T> weft_link link_id() {
        return handle_of<T>(links_);
    }
    template <class T> weft_link link_id() const {
        return handle_of<T>(links_);
    }

    /// The same for a channel. Any thread may post, so only channel<T>() remembers one.
    template <class T> weft_channel channel_id() const {
        return handle_of<T>(channels_);
    }

    /// Internal: `Call(owner, e, id<T>(), rest...)`. The slow way makes the whole call, so that the
    /// usual one need not keep its arguments across a search: it costs a compare and a branch.
    template <class T, auto Call, class Self, class Owner, class... Rest>
    static auto call_(Self &self, Owner *const &owner, entity e, Rest... rest) {
        constexpr uint64_t key = facts_of<T>::key;
        if (__builtin_expect(self.components_.in_first_slot(key), 1))
            return Call(owner, e, self.components_.first_slot(key), rest...);
        return search_and_call<Call>(owner, e, facts_of<T>::all, self, rest...);
    }

  protected:
    /// Logs, and returns a null handle.
    template <class Handle>
    Handle refuse(weft_status status, const char *subject, const char *problem) const {
        log_problem(world_, status, subject ? subject : "a system", problem);
        return {};
    }

    /// Takes the handle that registering the type has just returned.
    template <class T, class Handle, size_t Slots>
    Handle keep(table<Handle, Slots> &known, Handle added) {
        Handle earlier = known.find(facts_of<T>::key);
        if (!added.id || !earlier.id || earlier.id == added.id)
            return known.remember(facts_of<T>::key, added);
        return refuse<Handle>(WEFT_ERROR_TYPE, facts_of<T>::name,
                              "has the hash of another type's name: change it with weft::name_of");
    }

    weft_world *world_;
    table<weft_component, 256> components_;
    table<weft_channel, 64> channels_;
    table<weft_link, 32> links_;

  private:
    template <class T, class Table> auto handle_of(Table &known) const {
        constexpr uint64_t key = facts_of<T>::key;
        if (__builtin_expect(known.in_first_slot(key), 1)) return known.first_slot(key);
        return search(known, facts_of<T>::all);
    }

    template <class Table>
    [[gnu::noinline]] auto search(Table &known, const type_facts &type) const {
        auto found = known.find(type.key);
        if (found.id) return found;
        find_by_name(type, found);
        if constexpr (!std::is_const_v<Table>) known.remember(type.key, found);
        return found;
    }

    template <auto Call, class Owner, class Self, class... Rest>
    [[gnu::noinline]] static auto search_and_call(Owner *owner, entity e, const type_facts &type,
                                                  Self &self, Rest... rest) {
        return Call(owner, e, self.search(self.components_, type), rest...);
    }

    template <class Handle>
    Handle if_same_size(const type_facts &type, Handle found, size_t size) const {
        if (size == type.size) return found;
        return refuse<Handle>(WEFT_ERROR_TYPE, type.name,
                              "is registered with another size than its C++ type has");
    }

    void find_by_name(const type_facts &type, weft_component &out) const {
        weft_component found = weft_component_find(world_, type.name);
        weft_component_desc desc;
        out = found.id && weft_component_inspect(world_, found, &desc) == WEFT_OK
                  ? if_same_size(type, found, desc.size)
                  : refuse<weft_component>(WEFT_ERROR_MISSING, type.name,
                                           "is not registered: call component<T>() first");
    }

    void find_by_name(const type_facts &type, weft_channel &out) const {
        out = weft_channel_find(world_, type.name);
        if (!out.id)
            refuse<bool>(WEFT_ERROR_MISSING, type.name, "has no channel: call channel<T>() first");
    }

    void find_by_name(const type_facts &type, weft_link &out) const {
        weft_link_info info;
        for (uint32_t i = 0; weft_link_at(world_, i, &info); i++) {
            if (std::string_view(info.desc.name) != type.name) continue;
            out = if_same_size(type, info.link, info.desc.size);
            return;
        }
        refuse<bool>(WEFT_ERROR_MISSING, type.name, "is no kind of link: call link<T>() first");
    }
};

template <class T> weft_value value_of(weft_component component, const T &value) {
    return {component, stored_data(value), stored_size<T>(), false};
}

template <class T> weft_message message_of(weft_channel channel, const T &value, entity target) {
    return {channel, stored_data(value), stored_size<T>(), target, 0};
}

} // namespace weft::detail

#endif
