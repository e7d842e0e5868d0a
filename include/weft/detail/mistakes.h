// Private to WEFT_COMPONENT and WEFT_CHANNEL in C++: logs what they can see to be wrong with a
// type.
//
// A warning would stop a build that has -Werror, so these are messages, and they change no result.
#ifndef WEFT_DETAIL_MISTAKES_H
#define WEFT_DETAIL_MISTAKES_H
#ifdef __cplusplus

#include <weft/world.h>

extern "C++" {
#include <type_traits>

// The signature of the function around the macro, if any, which lists its template's parameters.
// clang's warning stays off afterwards: within another macro's argument, a push and a pop cancel.
// clang-format off
#ifdef __clang__
#define WEFT_SIGNATURE_                                                                            \
    _Pragma("clang diagnostic ignored \"-Wpredefined-identifier-outside-function\"")               \
    __PRETTY_FUNCTION__
#else
#define WEFT_SIGNATURE_ __PRETTY_FUNCTION__
#endif
// clang-format on

/// Looks for `name` in a list such as "[with K = int; T = Position]".
inline bool weft_is_template_parameter_(const char *name, const char *signature) {
    size_t length = __builtin_strlen(name);
    for (const char *at = __builtin_strchr(signature, '['); at && *at; at++)
        if ((*at == '[' || *at == ' ') && __builtin_strncmp(at + 1, name, length) == 0 &&
            __builtin_strncmp(at + 1 + length, " = ", 3) == 0)
            return true;
    return false;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
// Only a constant T() is looked at: to run any other constructor could change a result.
template <class T, bool = (static_cast<void>(T()), true)>
static bool weft_has_defaults_(std::true_type /*worth_a_look*/) {
    static const T value = T(); // static, so that its padding is zero
    const void *address = __builtin_addressof(value);
    for (size_t i = 0; i < sizeof(T); i++)
        if (static_cast<const unsigned char *>(address)[i] != 0) return true;
    return false;
}
#pragma GCC diagnostic pop

template <class T> static bool weft_has_defaults_(...) {
    return false;
}

/// The last argument only carries the type, which as a template argument could lose attributes.
template <class Given>
static void weft_log_mistakes_(weft_world *world, bool is_component, const char *name,
                               const char *signature, void (*)(Given &)) {
    using T = typename std::remove_cv<typename std::remove_all_extents<Given>::type>::type;
    constexpr bool is_bytes =
        std::is_trivially_copyable<T>::value || (std::is_trivially_move_constructible<T>::value &&
                                                 std::is_trivially_destructible<T>::value);
    constexpr bool constructs = std::is_trivially_copy_constructible<T>::value &&
                                !std::is_trivially_default_constructible<T>::value;
    const struct {
        bool made;
        const char *text;
    } mistakes[] = {
        {!is_bytes, "\" cannot move by memcpy, and its constructors and destructor are never "
                    "called: keep to plain data, or give it hooks"},
        {std::is_empty<T>::value, "\" is an empty struct, whose one stray byte is stored and "
                                  "hashed: register it with no size, as WEFT_TAG and weft.hpp do"},
        {is_component && weft_has_defaults_<T>(std::integral_constant<bool, constructs>()),
         "\" starts as zeros, not as its initialisers say: set `defaults`, or use weft.hpp"},
        {weft_is_template_parameter_(name, signature),
         "\" is a template's parameter, so every type gets that one name: use weft.hpp"},
    };
    for (const auto &mistake : mistakes) {
        if (!mistake.made) continue;
        char message[2 * WEFT_MAX_NAME];
        __builtin_snprintf(message, sizeof message, "%s \"%.255s%s",
                           is_component ? "component" : "channel", name, mistake.text);
        weft_logger logger = weft_world_inspect(world).logger;
        logger.write(WEFT_ERROR_TYPE, message, logger.user);
    }
}
}

#endif
#endif
