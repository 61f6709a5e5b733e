/* NVTX for C++11 and later. A domain, a named category or a registered string is known by a type
 * whose static members are `name`, `name` and `id`, or `message`. */
#ifndef NVTX3_CPP_DEFINITIONS_V1_0
#define NVTX3_CPP_DEFINITIONS_V1_0

#pragma GCC system_header

#include "nvToolsExt.h"

#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#define NVTX3_CPP_INLINED_VERSION_MAJOR 1
#define NVTX3_CPP_INLINED_VERSION_MINOR 0

/* The innermost namespace keeps these apart from NVIDIA's, which another file may have. */
/* clang-format off */
namespace nvtx3 { inline namespace v1 { inline namespace gpushim__own {

class domain {
public:
    struct global {};
    template <class Domain = global> static const domain &get() noexcept
    {
        static const domain only(Domain::name);
        return only;
    }
    domain(const domain &) = delete;
    operator nvtxDomainHandle_t() const noexcept { return handle; }

private:
    constexpr domain() noexcept : handle() {}
    explicit domain(const char *name) noexcept : handle(nvtxDomainCreateA(name)) {}
    explicit domain(const wchar_t *name) noexcept : handle(nvtxDomainCreateW(name)) {}
    const nvtxDomainHandle_t handle;
};

template <> inline const domain &domain::get<domain::global>() noexcept
{
    static constexpr domain only;
    return only;
}

/* ---- The attributes of a range or a mark ----------------------------------------------------- */

struct rgb {
    using component_type = uint8_t;
    constexpr rgb(uint8_t r, uint8_t g, uint8_t b) noexcept : red(r), green(g), blue(b) {}
    uint8_t red, green, blue;
};

struct argb : rgb {
    constexpr argb(uint8_t a, uint8_t r, uint8_t g, uint8_t b) noexcept : rgb(r, g, b), alpha(a) {}
    uint8_t alpha;
};

class color {
public:
    using value_type = uint32_t;
    constexpr explicit color(uint32_t value) noexcept : bits(value) {}
    constexpr color(argb c) noexcept
        : bits(c.alpha * 0x1000000u + c.red * 0x10000u + c.green * 0x100u + c.blue) {}
    constexpr color(rgb c) noexcept : color(argb(255, c.red, c.green, c.blue)) {}
    constexpr uint32_t get_value() const noexcept { return bits; }
    constexpr nvtxColorType_t get_type() const noexcept { return NVTX_COLOR_ARGB; }

private:
    uint32_t bits;
};

class category {
public:
    using id_type = uint32_t;
    constexpr explicit category(uint32_t id) noexcept : number(id) {}
    constexpr uint32_t get_id() const noexcept { return number; }

private:
    uint32_t number;
};

template <class Domain = domain::global> struct named_category_in : category {
    named_category_in(uint32_t id, const char *name) noexcept : category(id)
    {
        nvtxDomainNameCategoryA(domain::get<Domain>(), id, name);
    }
    named_category_in(uint32_t id, const wchar_t *name) noexcept : category(id)
    {
        nvtxDomainNameCategoryW(domain::get<Domain>(), id, name);
    }
    template <class Category> static const named_category_in &get() noexcept
    {
        static const named_category_in only(Category::id, Category::name);
        return only;
    }
};
using named_category = named_category_in<>;

template <class Domain = domain::global> class registered_string_in {
public:
    explicit registered_string_in(const char *text) noexcept
        : handle(nvtxDomainRegisterStringA(domain::get<Domain>(), text)) {}
    explicit registered_string_in(const wchar_t *text) noexcept
        : handle(nvtxDomainRegisterStringW(domain::get<Domain>(), text)) {}
    template <class Char> explicit registered_string_in(const std::basic_string<Char> &text) noexcept
        : registered_string_in(text.c_str()) {}
    template <class Text> static const registered_string_in &get() noexcept
    {
        static const registered_string_in only(Text::message);
        return only;
    }
    nvtxStringHandle_t get_handle() const noexcept { return handle; }

private:
    nvtxStringHandle_t handle;
};
using registered_string = registered_string_in<>;

/* A union, and which of its members is set. */
template <class Type, class Value> class gpushim__tagged {
public:
    using value_type = Value;
    constexpr gpushim__tagged(Type t, const Value &v) noexcept : type(t), value(v) {}
    constexpr Type get_type() const noexcept { return type; }
    constexpr Value get_value() const noexcept { return value; }

protected:
    template <class Member> gpushim__tagged(Type t, Member Value::*member, Member v) noexcept
        : type(t), value() { value.*member = v; }

private:
    Type type;
    Value value;
};

/* It does not own its text. */
struct message : gpushim__tagged<nvtxMessageType_t, nvtxMessageValue_t> {
    using gpushim__tagged::gpushim__tagged;
    message(const char *text) noexcept
        : gpushim__tagged(NVTX_MESSAGE_TYPE_ASCII, &value_type::ascii, text) {}
    message(const wchar_t *text) noexcept
        : gpushim__tagged(NVTX_MESSAGE_TYPE_UNICODE, &value_type::unicode, text) {}
    message(nvtxStringHandle_t text) noexcept
        : gpushim__tagged(NVTX_MESSAGE_TYPE_REGISTERED, &value_type::registered, text) {}
    template <class Char> message(const std::basic_string<Char> &text) noexcept
        : message(text.c_str()) {}
    template <class Char> message(std::basic_string<Char> &&) = delete;
    template <class Domain> message(const registered_string_in<Domain> &text) noexcept
        : message(text.get_handle()) {}
};

struct payload : gpushim__tagged<nvtxPayloadType_t, nvtxEventAttributes_t::payload_t> {
    using gpushim__tagged::gpushim__tagged;
#define GPUSHIM__NVTX_PAYLOAD(number, tag, member)                                                 \
    explicit payload(number v) noexcept                                                            \
        : gpushim__tagged(NVTX_PAYLOAD_TYPE_##tag, &value_type::member, v) {}
    GPUSHIM__NVTX_PAYLOAD(int32_t, INT32, iValue)
    GPUSHIM__NVTX_PAYLOAD(uint32_t, UNSIGNED_INT32, uiValue)
    GPUSHIM__NVTX_PAYLOAD(int64_t, INT64, llValue)
    GPUSHIM__NVTX_PAYLOAD(uint64_t, UNSIGNED_INT64, ullValue)
    GPUSHIM__NVTX_PAYLOAD(float, FLOAT, fValue)
    GPUSHIM__NVTX_PAYLOAD(double, DOUBLE, dValue)
#undef GPUSHIM__NVTX_PAYLOAD
};

/* From attributes in any order. Of two of a kind, the first counts. */
class event_attributes {
public:
    using value_type = nvtxEventAttributes_t;
    constexpr event_attributes() noexcept : all{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE} {}
    template <class First, class... Rest>
    explicit event_attributes(const First &first, const Rest &...rest) noexcept
        : event_attributes(rest...) { set(first); }
    constexpr const value_type *get() const noexcept { return &all; }

private:
    void set(const category &c) { all.category = c.get_id(); }
    void set(const color &c) { all.colorType = c.get_type(), all.color = c.get_value(); }
    void set(const payload &p) { all.payloadType = p.get_type(), all.payload = p.get_value(); }
    void set(const message &m) { all.messageType = m.get_type(), all.message = m.get_value(); }
    value_type all;
};

/* ---- Ranges and marks, from an event_attributes or from what makes one ----------------------- */

template <class Domain = domain::global, class... Args> void mark_in(const Args &...args) noexcept
{
    nvtxDomainMarkEx(domain::get<Domain>(), event_attributes(args...).get());
}
template <class... Args> void mark(const Args &...args) noexcept { mark_in(args...); }

template <class Domain = domain::global> struct scoped_range_in {
    template <class... Args> explicit scoped_range_in(const Args &...args) noexcept
    {
        nvtxDomainRangePushEx(domain::get<Domain>(), event_attributes(args...).get());
    }
    scoped_range_in() noexcept : scoped_range_in(event_attributes()) {}
    scoped_range_in(const scoped_range_in &) = delete;
    void operator=(const scoped_range_in &) = delete;
    ~scoped_range_in() { nvtxDomainRangePop(domain::get<Domain>()); }
};
using scoped_range = scoped_range_in<>;

class range_handle {
public:
    using value_type = nvtxRangeId_t;
    constexpr range_handle(std::nullptr_t = nullptr) noexcept : id() {}
    constexpr explicit range_handle(nvtxRangeId_t value) noexcept : id(value) {}
    constexpr nvtxRangeId_t get_value() const noexcept { return id; }
    constexpr explicit operator bool() const noexcept { return id != 0; }
    friend constexpr bool operator==(range_handle a, range_handle b) noexcept { return a.id == b.id; }
    friend constexpr bool operator!=(range_handle a, range_handle b) noexcept { return a.id != b.id; }

private:
    nvtxRangeId_t id;
};

template <class Domain = domain::global, class... Args>
range_handle start_range_in(const Args &...args) noexcept
{
    return range_handle(nvtxDomainRangeStartEx(domain::get<Domain>(), event_attributes(args...).get()));
}
template <class Domain = domain::global> void end_range_in(range_handle range) noexcept
{
    nvtxDomainRangeEnd(domain::get<Domain>(), range.get_value());
}
template <class... Args> range_handle start_range(const Args &...args) noexcept
{
    return start_range_in(args...);
}
inline void end_range(range_handle range) noexcept { end_range_in(range); }

template <class Domain = domain::global> class unique_range_in {
public:
    template <class... Args> explicit unique_range_in(const Args &...args) noexcept
        : range(start_range_in<Domain>(args...)) {}
    unique_range_in() noexcept : unique_range_in(event_attributes()) {}
    unique_range_in(unique_range_in &&other) noexcept { std::swap(range, other.range); }
    unique_range_in &operator=(unique_range_in other) noexcept
    {
        std::swap(range, other.range);
        return *this;
    }
    ~unique_range_in() { if (range) end_range_in<Domain>(range); }

private:
    range_handle range;
};
using unique_range = unique_range_in<>;

template <class Domain> struct gpushim__function_range {
    gpushim__function_range(bool wanted, const char *name) noexcept : pushed(wanted)
    {
        if (pushed)
            nvtxDomainRangePushEx(domain::get<Domain>(), event_attributes(name).get());
    }
    ~gpushim__function_range() { if (pushed) nvtxDomainRangePop(domain::get<Domain>()); }
    const bool pushed;
};

}}} // namespace nvtx3::v1::gpushim__own
/* clang-format on */

/* A range from here to the end of the scope, under the name of the function. */
#define NVTX3_FUNC_RANGE_IF_IN(Domain, wanted)                                                     \
    const ::nvtx3::gpushim__function_range<Domain> gpushim__range((wanted), __func__);
#define NVTX3_FUNC_RANGE_IF(wanted) NVTX3_FUNC_RANGE_IF_IN(::nvtx3::domain::global, wanted)
#define NVTX3_FUNC_RANGE_IN(Domain) NVTX3_FUNC_RANGE_IF_IN(Domain, true)
#define NVTX3_FUNC_RANGE() NVTX3_FUNC_RANGE_IF(true)
#define NVTX3_V1_FUNC_RANGE NVTX3_FUNC_RANGE
#define NVTX3_V1_FUNC_RANGE_IF NVTX3_FUNC_RANGE_IF
#define NVTX3_V1_FUNC_RANGE_IF_IN NVTX3_FUNC_RANGE_IF_IN
#define NVTX3_V1_FUNC_RANGE_IN NVTX3_FUNC_RANGE_IN

#endif
