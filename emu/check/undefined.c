/* The states of undefined values, wherever checked code cannot keep them in registers: in locals,
 * in shared memory, and on the way through a call. */
#include "undefined.h"

#include "frame.h"

#include <stdlib.h>
#include <string.h>

enum { WORD = sizeof(uint32_t), ALL_BITS = 0xff };

uint32_t gpushim__undefined_in_shared;

/* ---- Shadows --------------------------------------------------------------------------------- */

/* That of a resident's shared memory, which is made when an undefined value is first put there. */
struct gpushim__shared_shadow {
    uint64_t launch, block; /* whose states it holds */
    size_t from, to;        /* outside of which all is defined */
    struct gpushim__shadow *shadow;
};

static unsigned char *bits_in(struct gpushim__shadow *shadow)
{
    return (unsigned char *)(shadow + 1);
}

static uint32_t *sources_in(struct gpushim__shadow *shadow)
{
    return (uint32_t *)(shadow + 1) + (shadow->bytes + WORD - 1) / WORD;
}

/* Of a byte that is undefined. */
static uint32_t source_at(struct gpushim__shadow *shadow, size_t offset)
{
    uint32_t source = sources_in(shadow)[offset / WORD];
    return source ? source : GPUSHIM__COPIED_SOURCE;
}

static void set_sources(struct gpushim__shadow *shadow, size_t offset, size_t bytes,
                        uint32_t source)
{
    for (size_t at = offset; at < offset + bytes; at++)
        if (bits_in(shadow)[at])
            sources_in(shadow)[at / WORD] = source;
}

/* The running block's, which is made if some bytes at `offset` are to be undefined; else NULL if it
 * has none. */
static struct gpushim__shadow *shared_shadow(size_t offset, size_t undefined_bytes)
{
    struct gpushim__resident *resident = gpushim__now.resident;
    struct gpushim__shared_shadow *it = resident->shared_shadow;
    uint64_t launch = gpushim__launch_of(resident)->serial;
    bool is_current = it && it->launch == launch && it->block == resident->block.number;
    bool is_alone = LIST_FIRST(&gpushim__now.residents) == resident && !LIST_NEXT(resident, link);
    gpushim__undefined_in_shared =
        undefined_bytes > 0 || is_current || (gpushim__undefined_in_shared && !is_alone);
    if (undefined_bytes == 0)
        return is_current ? it->shadow : NULL;

    if (!it) {
        it = resident->shared_shadow = gpushim__need(sizeof *it);
        it->shadow = gpushim__need(GPUSHIM__SHADOW_BYTES(GPUSHIM__SHARED_ROOM));
        it->shadow->bytes = GPUSHIM__SHARED_ROOM;
    }
    if (!is_current) {
        memset(bits_in(it->shadow) + it->from, 0, it->to - it->from);
        *it = (struct gpushim__shared_shadow){launch, resident->block.number, offset, offset,
                                              it->shadow};
        it->shadow->start = resident->block.context->shared;
        gpushim__forget_routes(); /* whose stores leave states as they are */
    }
    it->from = offset < it->from ? offset : it->from;
    it->to = offset + undefined_bytes > it->to ? offset + undefined_bytes : it->to;
    return it->shadow;
}

bool gpushim__shared_has_states(void)
{
    return shared_shadow(0, 0) != NULL;
}

struct place {
    struct gpushim__shadow *shadow; /* NULL if there is none, or the bytes are not all within it */
    size_t offset;
    bool is_shared;
};

static inline struct place within(struct gpushim__shadow *shadow, const void *address, size_t bytes)
{
    size_t offset = shadow ? (uintptr_t)address - (uintptr_t)shadow->start : 0;
    bool fits = shadow && offset < shadow->bytes && bytes <= shadow->bytes - offset;
    return (struct place){fits ? shadow : NULL, offset, false};
}

static struct place search(const void *address, size_t bytes, bool will_be_undefined)
{
    size_t offset = (uintptr_t)address - (uintptr_t)gpushim__now.resident->block.context->shared;
    if (offset < GPUSHIM__SHARED_ROOM && bytes <= GPUSHIM__SHARED_ROOM - offset)
        return (struct place){shared_shadow(offset, will_be_undefined ? bytes : 0), offset, true};

    const struct gpushim__thread_state *state = gpushim__this_thread();
    struct place place = {0};
    for (size_t i = state->local_count; address && !place.shadow && i-- > 0;)
        if (state->locals[i].copy)
            place = within(state->locals[i].copy->shadow, address, bytes);
    return place;
}

static inline struct place find(struct gpushim__shadow *shadow, const void *address, size_t bytes,
                                bool will_be_undefined)
{
    return shadow ? within(shadow, address, bytes) : search(address, bytes, will_be_undefined);
}

void gpushim__check_shadowed_local(struct gpushim__variable *variable,
                                   struct gpushim__shadow *shadow)
{
    gpushim__check_local(variable, shadow->start);
    struct gpushim__thread_state *state = gpushim__this_thread();
    struct gpushim__region *region = gpushim__need(sizeof *region);
    *region = (struct gpushim__region){
        (uintptr_t)shadow->start, shadow->bytes,         shadow->start, shadow,
        GPUSHIM__LOCAL_SPACE,     .name = variable->name};
    state->locals[state->local_count - 1].copy = region;
}

/* ---- Scalars and fills ----------------------------------------------------------------------- */

/* Most accesses are of a word in a known local, which is defined and stays so. */
static inline bool is_defined_word(struct gpushim__shadow *shadow, const void *address,
                                   size_t bytes)
{
    static const unsigned char none[WORD];
    struct place at = within(shadow, address, WORD);
    return bytes == WORD && at.shadow && memcmp(bits_in(shadow) + at.offset, none, WORD) == 0;
}

__attribute__((noinline)) static void get_state(struct gpushim__shadow *shadow, const void *address,
                                                size_t bytes, struct gpushim__state *state)
{
    struct place at = find(shadow, address, bytes, false);
    for (size_t i = at.shadow ? bytes : 0; i-- > 0;) {
        unsigned char bits = bits_in(at.shadow)[at.offset + i];
        state->bits = state->bits << 8 | bits;
        state->source = bits ? source_at(at.shadow, at.offset + i) : state->source;
    }
}

void gpushim__check_get_state(struct gpushim__shadow *shadow, const void *address, size_t bytes,
                              uint32_t of_address, struct gpushim__state *state)
{
    *state = (struct gpushim__state){of_address ? UINT64_MAX : 0, of_address};
    if (!of_address && !is_defined_word(shadow, address, bytes))
        get_state(shadow, address, bytes, state);
}

__attribute__((noinline)) static void put_state(struct gpushim__shadow *shadow, const void *address,
                                                size_t bytes, uint32_t source, uint64_t bits)
{
    struct place at = find(shadow, address, bytes == GPUSHIM__TO_THE_END ? 1 : bytes, source != 0);
    if (!at.shadow)
        return;
    if (bytes == GPUSHIM__TO_THE_END)
        bytes = at.shadow->bytes - at.offset;
    if (!source || (at.is_shared && gpushim__kind_of(source) == GPUSHIM__FROM_COPY))
        bits = 0;

    unsigned char *to = bits_in(at.shadow) + at.offset;
    if (bytes <= sizeof bits)
        memcpy(to, &bits, bytes);
    else
        memset(to, bits ? ALL_BITS : 0, bytes);
    if (bits != UINT64_MAX)
        set_sources(at.shadow, at.offset, bits ? bytes : 0, source);
    else
        for (size_t word = at.offset / WORD; word * WORD < at.offset + bytes; word++)
            sources_in(at.shadow)[word] = source;
}

void gpushim__check_put_state(struct gpushim__shadow *shadow, const void *address, size_t bytes,
                              uint32_t source, uint64_t bits)
{
    if (source || !is_defined_word(shadow, address, bytes))
        put_state(shadow, address, bytes, source, bits);
}

/* ---- Copies ---------------------------------------------------------------------------------- */

static bool is_all_defined(struct place at, size_t bytes)
{
    const unsigned char *bits = at.shadow ? bits_in(at.shadow) + at.offset : NULL;
    return !bits || bytes == 0 || (!bits[0] && memcmp(bits, bits + 1, bytes - 1) == 0);
}

void gpushim__check_copy_states(struct gpushim__shadow *to_shadow, const void *to,
                                struct gpushim__shadow *from_shadow, const void *from, size_t bytes,
                                uint32_t is_written)
{
    struct place in = find(from_shadow, from, bytes, false);
    bool is_defined = is_all_defined(in, bytes);
    struct place out = find(to_shadow, to, bytes, !is_defined);
    if (!out.shadow)
        return;
    unsigned char *bits = bits_in(out.shadow) + out.offset;
    bool keeps_copied = is_written && !out.is_shared;
    if (keeps_copied && !is_all_defined(out, bytes))
        set_sources(out.shadow, out.offset, bytes, GPUSHIM__COPIED_SOURCE);
    if (is_defined && !keeps_copied)
        memset(bits, 0, bytes);

    bool backwards = (uintptr_t)to - (uintptr_t)from < bytes;
    for (size_t done = 0; !is_defined && done < bytes; done++) {
        size_t i = backwards ? bytes - 1 - done : done;
        unsigned char undefined = bits_in(in.shadow)[in.offset + i];
        uint32_t source = undefined ? source_at(in.shadow, in.offset + i) : 0;
        if (out.is_shared && gpushim__kind_of(source) == GPUSHIM__FROM_COPY)
            undefined = 0;
        if (undefined)
            sources_in(out.shadow)[(out.offset + i) / WORD] = source;
        if (undefined || !keeps_copied)
            bits[i] = undefined;
    }
}

/* Is all of the word that has this byte? A bit-field's neighbours are loaded with it. */
static bool is_undefined_word(const unsigned char *bits, size_t bytes, size_t offset)
{
    static const unsigned char all[WORD] = {ALL_BITS, ALL_BITS, ALL_BITS, ALL_BITS};
    offset -= offset % WORD;
    return offset + WORD <= bytes && memcmp(bits + offset, all, WORD) == 0;
}

/* A member that nothing has touched may be one that nothing needs, so it is only uninitialised in
 * its new place too. Not so one that was computed, or a whole struct. */
void gpushim__check_copy_out(struct gpushim__site *site, const void *to,
                             struct gpushim__shadow *shadow, const void *from, size_t bytes,
                             unsigned char *unset)
{
    struct place in = find(shadow, from, bytes, false);
    if (unset)
        memset(unset, 0, bytes);
    if (is_all_defined(in, bytes))
        return;

    const unsigned char *bits = bits_in(in.shadow) + in.offset;
    bool is_global = gpushim__region_at(to), is_whole = bytes > 1 && !memchr(bits, 0, bytes);
    uint32_t faulty = 0;
    for (size_t i = 0; i < bytes; i++) {
        uint32_t source = bits[i] ? source_at(in.shadow, in.offset + i) : 0;
        bool is_copied = source == GPUSHIM__COPIED_SOURCE;
        if (source && !is_copied && (is_whole || !(source & GPUSHIM__UNTOUCHED)))
            faulty = faulty ? faulty : source;
        else if (unset && (is_copied || (is_global && is_undefined_word(bits, bytes, i))))
            unset[i] = bits[i];
    }
    if (faulty && is_global)
        gpushim__judge_use(site, GPUSHIM__USE_STORED, faulty);
}

void gpushim__reset_states(const struct gpushim__access *access, const unsigned char *unset)
{
    if (access->region->space == GPUSHIM__SHARED_SPACE)
        gpushim__check_put_state(NULL, (void *)(access->region->start + access->offset),
                                 access->bytes, 0, 0);
    struct gpushim__shadow *shadow = access->region->shadow;
    if (!shadow || access->region->space != GPUSHIM__LOCAL_SPACE)
        return;
    for (size_t i = 0; i < access->bytes; i++)
        bits_in(shadow)[access->offset + i] = unset ? unset[i] : 0;
    set_sources(shadow, access->offset, unset ? access->bytes : 0, GPUSHIM__COPIED_SOURCE);
}

void gpushim__local_read(const struct gpushim__access *access, unsigned char *unset)
{
    struct gpushim__shadow *shadow =
        access->region->space == GPUSHIM__LOCAL_SPACE ? access->region->shadow : NULL;
    for (size_t i = 0; unset && i < access->bytes; i++) {
        unsigned char bits = shadow ? bits_in(shadow)[access->offset + i] : 0;
        unset[i] =
            bits && source_at(shadow, access->offset + i) == GPUSHIM__COPIED_SOURCE ? bits : 0;
    }
}

/* ---- Calls ----------------------------------------------------------------------------------- */

/* Threads switch only within calls that wait, so one set serves all. */
static struct gpushim__state slots[GPUSHIM__STATE_SLOTS];

void gpushim__check_give_state(uint32_t slot, uint32_t source, uint64_t bits)
{
    slots[slot] = (struct gpushim__state){source ? bits : 0, source};
}

uint32_t gpushim__check_take_state(uint32_t slot, uint64_t *bits)
{
    struct gpushim__state state = slots[slot];
    slots[slot] = (struct gpushim__state){0};
    *bits = state.bits;
    return state.source;
}
