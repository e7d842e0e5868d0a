// What the compiler knows of a component's type: its name, and whether it can be stored.
#ifndef WEFT_CPP_TYPES_HPP
#define WEFT_CPP_TYPES_HPP

#include <weft/weft.h>

#include <memory>
#include <new>
#include <string.h>
#include <string_view>
#include <type_traits>

constexpr bool operator==(weft_entity a, weft_entity b) {
    return a.id == b.id;
}

constexpr bool operator!=(weft_entity a, weft_entity b) {
    return a.id != b.id;
}

/// The canonical order of link.h: by index, and then by generation.
constexpr bool operator<(weft_entity a, weft_entity b) {
    return (a.id << 32 | a.id >> 32) < (b.id << 32 | b.id >> 32);
}

template <> struct std::hash<weft_entity> {
    size_t operator()(weft_entity e) const noexcept {
        return std::hash<uint64_t>{}(e.id);
    }
};

namespace weft {

using entity = weft_entity;

namespace detail {

struct name_text {
    char text[WEFT_MAX_NAME + 2] = {}; // one byte too many, so that registering refuses a long name
    size_t size = 0;

    constexpr void append(std::string_view more) {
        for (char c : more)
            if (size <= WEFT_MAX_NAME) text[size++] = c;
    }
};

constexpr bool in_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

constexpr bool starts_with(std::string_view text, std::string_view start) {
    return text.substr(0, start.size()) == start;
}

/// Only gcc puts the function or the lambda before the name of a local type, as in
/// `game::run(int) const::<lambda()>::Local`. This is the length of that, in the name that `text`
/// starts with.
constexpr size_t local_scope(std::string_view text) {
    size_t length = 0;
    int depth = 0;
    bool in_function = false;
    for (size_t i = 0; i < text.size() && depth >= 0 && (depth > 0 || text[i] != ','); i++) {
        std::string_view rest = text.substr(i);
        if (starts_with(rest, "operator") && (i == 0 || !in_word(text[i - 1]))) {
            i = text.find_first_not_of("<>=-, ", i + 8) - 1; // These are no brackets.
        } else if (text[i] == '<' || text[i] == '(') {
            bool function =
                text[i] == '(' ? !starts_with(rest, "(anonymous") : starts_with(rest, "<lambda(");
            in_function |= depth++ == 0 && function;
        } else if (text[i] == '>' || text[i] == ')') {
            depth--;
        } else if (depth == 0 && in_function && starts_with(rest, "::")) {
            length = i + 2;
            in_function = false;
        }
    }
    return length;
}

/// The type in a function's signature, with gcc's and clang's spellings made the same.
constexpr name_text common_spelling(std::string_view signature) {
    constexpr std::string_view spellings[][2] = {
        {"const", "const"}, // in one piece, so that a name may start after it
        {"{anonymous}::", ""},
        {"(anonymous namespace)::", ""},
        {"long long unsigned int", "unsigned long long"},
        {"long unsigned int", "unsigned long"},
        {"short unsigned int", "unsigned short"},
        {"long int", "long"},
        {"short int", "short"},
    };
    std::string_view rest = signature.substr(signature.find("T = ") + 4);
    rest.remove_suffix(1);

    name_text name;
    for (bool at_name = true; !rest.empty();) {
        if (at_name && rest[0] != ' ' && !starts_with(rest, "const ")) {
            rest.remove_prefix(local_scope(rest));
            at_name = false;
        }
        std::string_view from = rest.substr(0, 1), to = from;
        for (const auto &spelling : spellings) {
            if (rest[0] != spelling[0][0] || !starts_with(rest, spelling[0])) continue;
            from = spelling[0];
            to = spelling[1];
        }
        rest.remove_prefix(from.size());
        at_name |= from == "<" || from == "," || from == "(";
        if (to != " " || (in_word(name.text[name.size - 1]) && in_word(rest[0]))) name.append(to);
    }
    return name;
}

template <class T> constexpr const char *signature() {
    return __PRETTY_FUNCTION__;
}

// Hidden, or gcc would make it a unique symbol, and a plug-in that has one cannot be unloaded.
template <class T> struct __attribute__((visibility("hidden"))) spelling_of {
    static constexpr name_text name = common_spelling(signature<T>());
};

} // namespace detail

/// The name of a type's component, channel or link, such as "game::Position". Saves match by it.
/// To choose another: `template <> inline constexpr const char *weft::name_of<Hp> = "Health";`
template <class T> inline constexpr const char *name_of = detail::spelling_of<T>::name.text;
template <> inline constexpr const char *name_of<weft_parent> = "weft.Parent";
template <> inline constexpr const char *name_of<weft_children> = "weft.Children";

/// WEFT_PREFAB and WEFT_DISABLED, as types.
struct prefab {};
struct disabled {};
template <> inline constexpr const char *name_of<prefab> = "weft.Prefab";
template <> inline constexpr const char *name_of<disabled> = "weft.Disabled";

namespace detail {

/// The size that the world stores. Every use of a type as a component or a message comes here.
template <class T> constexpr size_t stored_size() {
    static_assert(std::is_class_v<T> || std::is_union_v<T> || std::is_enum_v<T>,
                  "weft: a component or a message is a struct or an enum, not a pointer or number");
    static_assert(std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>,
                  "weft: this type cannot move by memcpy: give it no destructor, copy constructor "
                  "or virtual function, and no member that has one, such as a std::string");
    return std::is_empty_v<T> ? 0 : sizeof(T);
}

template <class T> constexpr const void *stored_data(const T &value) {
    return std::is_empty_v<T> ? nullptr : &value;
}

// Padding is found by turning bytes into a T and back: to read a byte that was padding is not a
// constant expression. A type that cannot make the trip, such as one with a pointer, passes.
template <size_t Size> struct bytes { unsigned char at[Size]; };

template <class T> constexpr bool round_trip(size_t bytes_to_read) {
    using raw = bytes<sizeof(T)>;
    raw back = __builtin_bit_cast(raw, __builtin_bit_cast(T, raw{}));
    for (size_t i = 0; i < bytes_to_read; i++)
        if (back.at[i] != 0) return false;
    return true;
}

template <class T, size_t Count, class = void> struct readable : std::false_type {};
template <class T, size_t Count>
struct readable<T, Count, std::enable_if_t<round_trip<T>(Count)>> : std::true_type {};

template <class T> constexpr bool has_padding() {
    constexpr size_t largest_checked = 4096; // compilers limit the steps of a constant expression
    if constexpr (std::is_empty_v<T> || !std::is_trivially_copyable_v<T> ||
                  sizeof(T) > largest_checked)
        return false;
    else
        return readable<T, 0>::value && !readable<T, sizeof(T)>::value;
}

template <class T> struct alignas(T) room { unsigned char at[sizeof(T)]; };
template <class T> using value_bytes = std::unique_ptr<room<T>>; // It may not fit on the stack.

/// `T{}`, built over bytes that are all `fill`, or else zeros. Null if memory runs out.
template <class T> value_bytes<T> built_over([[maybe_unused]] int fill) {
    value_bytes<T> made(new (std::nothrow) room<T>{});
    if constexpr (std::is_default_constructible_v<T>) {
        if (!made) return made;
        memset(made->at, fill, sizeof(T));
        // Without the barriers, a compiler may drop the fill, or take unset bytes for any value.
        __asm__ volatile("" : : "r"(made->at) : "memory");
        ::new (static_cast<void *>(made->at)) T{};
        __asm__ volatile("" : : "r"(made->at) : "memory");
    }
    return made;
}

} // namespace detail
} // namespace weft

#endif
