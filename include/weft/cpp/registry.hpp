// From a type to its component in one world. The world finds it by name, and a table remembers it.
#ifndef WEFT_CPP_REGISTRY_HPP
#define WEFT_CPP_REGISTRY_HPP

#include <weft/cpp/types.hpp>

#include <stdio.h>

namespace weft::detail {

/// FNV-1a, over the name and then the size.
constexpr uint64_t type_key(std::string_view name, size_t size) {
    uint64_t key = 0xcbf29ce484222325;
    for (char c : name) key = (key ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    return (key ^ size) * 0x100000001b3;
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
        constexpr uint64_t key = key_of<T>();
        if (__builtin_expect(checks_[key % slots] == check_of(key), 1)) return ids_[key % slots];
        return search_and_remember(key, stored_name<T>(), stored_size<T>());
    }

    template <class T> weft_component id() const {
        constexpr uint64_t key = key_of<T>();
        if (__builtin_expect(checks_[key % slots] == check_of(key), 1)) return ids_[key % slots];
        return search(key, stored_name<T>(), stored_size<T>());
    }

    /// The same for a channel, which is found by name each time.
    template <class T> weft_channel channel_id() const {
        weft_channel found = weft_channel_find(world_, stored_name<T>());
        if (!found.id)
            fail(WEFT_ERROR_MISSING, stored_name<T>(), "has no channel: call channel<T>() first");
        return found;
    }

  protected:
    template <class T> static constexpr const char *stored_name() {
        constexpr const char *name = name_of<std::remove_cv_t<T>>;
        return name;
    }

    /// Logs `"subject" problem`.
    void fail(weft_status status, const char *subject, const char *problem) const {
        if (!world_) return; // the C call that follows says so
        char message[2 * WEFT_MAX_NAME];
        (void)snprintf(message, sizeof message, "\"%s\" %s", subject, problem);
        weft_logger logger = weft_world_inspect(world_).logger;
        logger.write(status, message, logger.user);
    }

    weft_world *world_;

  private:
    static constexpr size_t slots = 256, most_probes = 8;

    template <class T> static constexpr uint64_t key_of() {
        return type_key(stored_name<T>(), stored_size<T>());
    }

    /// A key's low bits choose its slot, and its high half, which fits in a compare instruction,
    /// tells it from others there. Never zero, which marks a free slot.
    static constexpr uint32_t check_of(uint64_t key) {
        return static_cast<uint32_t>(key >> 32) | 1;
    }

    /// The slot that has the key or is free, or else `slots`.
    size_t slot_for(uint64_t key) const {
        for (size_t probe = 0; probe < most_probes; probe++) {
            size_t slot = (key + probe) % slots;
            if (checks_[slot] == check_of(key) || checks_[slot] == 0) return slot;
        }
        return slots;
    }

    [[gnu::noinline]] weft_component search(uint64_t key, const char *name, size_t size) const {
        size_t slot = slot_for(key);
        if (slot < slots && checks_[slot] == check_of(key)) return ids_[slot];
        weft_component found = weft_component_find(world_, name);
        weft_component_desc desc;
        if (!found.id || weft_component_inspect(world_, found, &desc) != WEFT_OK) {
            fail(WEFT_ERROR_MISSING, name, "is not registered: call component<T>() first");
            return {};
        }
        if (desc.size == size) return found;
        fail(WEFT_ERROR_TYPE, name, "is registered with another size than its C++ type has");
        return {};
    }

    [[gnu::noinline]] weft_component search_and_remember(uint64_t key, const char *name,
                                                         size_t size) {
        weft_component found = search(key, name, size);
        size_t slot = slot_for(key);
        if (found.id && slot < slots && checks_[slot] == 0) {
            checks_[slot] = check_of(key);
            ids_[slot] = found;
        }
        return found;
    }

    uint32_t checks_[slots] = {};
    weft_component ids_[slots] = {};
};

template <class T> weft_value value_of(weft_component component, const T &value) {
    return {component, stored_data(value), stored_size<T>(), false};
}

} // namespace weft::detail

#endif
