/* Locals that are used before they are initialised, and correct code that looks like that. A faulty
 * form's variable is declared at the line that is marked "DECLARED". */
#include "kernel_forms.h"

#include <cuda_fp16.h>
#include <mma.h>

// NOLINTBEGIN(clang-analyzer-core.*,clang-diagnostic-*uninitialized): those are the faults
#define NOINLINE static __device__ __noinline__

/* Recursion keeps a function from being inlined in checked code too. */
#define RECURSE(depth, call)                                                                       \
    if ((depth) > 0)                                                                               \
    return call

/* ---- Scalars --------------------------------------------------------------------------------- */

CASE(sum)
{
    int total; // DECLARED sum
    if (!bug)
        total = 0;
    for (int k = 0; k < 4; k++)
        total += in[k];
    out[I] = total; // BUG sum
}

/* An optimiser takes the variable to be 5 on both paths. */
CASE(one_constant)
{
    int five; // DECLARED one_constant
    if (T < BLOCK - bug)
        five = 5;
    out[I] = five; // BUG one_constant
}

CASE(each_iteration)
{
    for (int k = 0; k < 3; k++) {
        int step; // DECLARED each_iteration
        if (k < 3 - bug)
            step = in[k];
        out[I] = step; // BUG each_iteration
    }
}

CASE(branch)
{
    bool found; // DECLARED branch
    if (!bug)
        found = false;
    if (in[I] == 37)
        found = true;
    if (found) // BUG branch
        out[I] = 1;
}

CASE(in_a_switch)
{
    int kind; // DECLARED in_a_switch
    if (!bug)
        kind = T % 3;
    switch (kind) { // BUG in_a_switch
    case 1:
        out[I] = 1;
        break;
    case 2:
        in[I] = 1;
        break;
    default:
        break;
    }
}

CASE(subscript)
{
    int at; // DECLARED subscript
    if (T > 0 || !bug)
        at = I;
    int value = in[at]; // BUG subscript
    out[I] = value;
}

CASE(pointer)
{
    int *target; // DECLARED pointer
    if (T > 0 || !bug)
        target = &out[I];
    *target = 1; // BUG pointer
}

CASE(atomic_operand)
{
    __shared__ int total;
    int mine; // DECLARED atomic_operand
    if (T == 0)
        total = 0;
    __syncthreads();
    if (T > 0 || !bug)
        mine = in[I];
    atomicAdd(&total, mine); // BUG atomic_operand
}

CASE(through_maths)
{
    float angle; // DECLARED through_maths
    if (!bug)
        angle = 1;
    out[I] = (int)fmaxf(sinf(angle), __half2float(__float2half(angle))); // BUG through_maths
}

/* ---- Choices --------------------------------------------------------------------------------- */

CASE(maximum)
{
    int best, at = 0; // DECLARED maximum
    if (!bug)
        best = 0;
    for (int k = 0; k < 8; k++)
        if (in[k] > best) // BUG maximum
            best = in[k], at = k;
    out[I] = at;
}

CASE(selected)
{
    int sign; // DECLARED selected
    if (!bug)
        sign = in[I];
    int chosen = sign > 0 ? 1 : 2; // BUG selected
    out[I] = chosen;
}

CASE(trip_count)
{
    int count, total = 0; // DECLARED trip_count
    if (!bug)
        count = 3;
    for (int k = 0; k < count; k++) // BUG trip_count
        total += in[k];
    out[I] = total;
}

CASE(chosen_element)
{
    int limit, counts[4] = {}; // DECLARED chosen_element
    if (!bug)
        limit = 9;
    if (in[I] >= limit) // BUG chosen_element
        counts[T % 4] = 1;
    out[I] = counts[T % 4];
}

/* Threads without data compute with the rest, and their results are dropped. */
CASE(dropped_results)
{
    int value; // DECLARED dropped_results
    if (T < 40)
        value = in[I];
    int low = 0, high = 16;
    while (low < high) {
        int middle = (low + high) / 2;
        if (in[middle] < value) // BUG dropped_results
            low = middle + 1;
        else
            high = middle;
    }
    int weight = T < 40, clamped = value > 9 ? 9 : value;
    out[I] = clamped * weight + (T < 40 ? value : 0) + (value & -weight);
    if (T < 40 + bug)
        out[I] = in[low];
}

CASE(guard_comes_last)
{
    int value; // DECLARED guard_comes_last
    if (T < 40)
        value = in[I];
    out[I] = value > 3 && T < 40;
    if ((value == 0 || value > 9) && T < 40)
        out[I] += 2;
    if (value != 0 || T >= 40 + bug) // BUG guard_comes_last
        out[I] += 4;
}

/* The test that settles the first is not reached, since an undefined value is 0 here. */
CASE(guard_in_memory)
{
    __shared__ bool has_data[BLOCK];
    bool own[2];
    has_data[T] = own[0] = own[1] = T < 40 + bug;
    int value; // DECLARED guard_in_memory
    if (T < 40)
        value = in[I];
    out[I] = 0;
    if (value > 0 && has_data[T]) // BUG guard_in_memory
        out[I] += 1;
    if (value > 0 && own[T % 2])
        out[I] += 2;
    if (value > 0 && T < 40 + in[0])
        out[I] += 4;
    if (value > 0 && min(T / (int)blockDim.y, 50) < 40)
        out[I] += 8;
}

/* A test that could not be made settles nothing. */
CASE(guard_out_of_bounds)
{
    int value; // DECLARED guard_out_of_bounds
    if (!bug)
        value = 0;
    if (value > 0 && in[N + T] > 0) // BUG guard_out_of_bounds
        out[I] = 1;
}

CASE(guard_is_undefined_in_shared)
{
    __shared__ int tile[BLOCK];
    int value; // DECLARED guard_is_undefined_in_shared
    if (!bug)
        value = in[I];
    tile[T] = value;
    if (value > 0 && tile[T] > 0) // BUG guard_is_undefined_in_shared
        out[I] = 1;
}

/* The test that settles the first is of a value that the same branch decides. */
CASE(guard_is_chosen_too)
{
    int best, at = bug - 1; // DECLARED guard_is_chosen_too
    for (int k = 0; k < 4; k++) {
        if (in[k] < best || at < 0) { // BUG guard_is_chosen_too
            best = in[k];
            at = k;
        }
    }
    out[I] = at;
}

CASE(guard_is_undefined)
{
    int low, high; // DECLARED guard_is_undefined
    if (!bug)
        low = high = in[I];
    if (low >= 0 && high > 0) // BUG guard_is_undefined
        out[I] = 1;
}

/* ---- Arrays ---------------------------------------------------------------------------------- */

CASE(short_loop)
{
    int cells[8]; // DECLARED short_loop
    for (int k = 0; k < 8 - bug; k++)
        cells[k] = in[k];
    out[I] = cells[T % 8]; // BUG short_loop
}

/* Here the compiler can tell what the loops write. */
CASE(missed_column)
{
    int whole[3][4], most[3][4]; // DECLARED missed_column
    for (int y = 0; y < 3; y++) {
        for (int x = 0; x < 4; x++)
            whole[y][x] = x;
        for (int x = 0; x < 3; x++)
            most[y][x] = y;
    }
    out[I] = whole[T % 3][T % 4] + most[T % 3][T % (3 + bug)]; // BUG missed_column
}

CASE(skipped_element)
{
    int cells[4]; // DECLARED skipped_element
    for (int k = 0; k < 4; k++)
        if (k != 3 || !bug)
            cells[k] = k;
    out[I] = cells[T % 4]; // BUG skipped_element
}

CASE(loop_left_early)
{
    int cells[4]; // DECLARED loop_left_early
    for (int k = 0; k < 4; k++) {
        cells[k] = k;
        if (bug)
            break;
    }
    out[I] = cells[T % 4]; // BUG loop_left_early
}

CASE(bytes)
{
    unsigned char text[7]; // DECLARED bytes
    memset(text, 'a', in[0] + 6 - bug);
    text[6] = 0;
    out[I] = text[T % 7]; // BUG bytes
}

CASE(unfilled_fragment)
{
    using namespace nvcuda::wmma;
    __shared__ __align__(32) float sums[2][16 * 16];
    fragment<matrix_a, 16, 16, 16, __half, row_major> a;
    fragment<matrix_b, 16, 16, 16, __half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c; // DECLARED unfilled_fragment
    fill_fragment(a, __float2half(1));
    fill_fragment(b, __float2half(1));
    if (!bug)
        fill_fragment(c, 0.0f);
    mma_sync(c, a, b, c);
    store_matrix_sync(sums[T / 32], c, 16, mem_row_major);
    __syncthreads();
    out[I] = (int)sums[0][T]; // BUG unfilled_fragment
}

/* ---- Structs --------------------------------------------------------------------------------- */

struct alignas(16) Padded {
    char tag;
    double value;
    int spare;
};

CASE(member)
{
    Padded first; // DECLARED member
    first.tag = 1;
    first.value = in[I];
    Padded second = first;
    out[I] = bug ? second.spare : second.tag + (int)second.value; // BUG member
}

CASE(padding_by_words)
{
    Padded all; // DECLARED padding_by_words
    all.tag = 1;
    all.value = in[I];
    if (!bug)
        all.spare = 0;
    for (unsigned k = 0; k < sizeof all / sizeof(int); k++)
        out[I] = ((const int *)&all)[k]; // BUG padding_by_words
}

/* A member that nothing has touched goes along, and is a fault only where it is read. */
CASE(computed_member)
{
    int2 pair; // DECLARED computed_member
    pair.x = in[I];
    if (bug)
        pair.y += 1;
    if (I < N / 2)
        ((int2 *)out)[I] = pair; // BUG computed_member
}

CASE(whole_struct)
{
    int2 pair; // DECLARED whole_struct
    if (!bug)
        pair = make_int2(1, 2);
    if (I < N / 2)
        ((int2 *)out)[I] = pair; // BUG whole_struct
}

CASE(member_read_back)
{
    int2 pair;
    pair.x = in[I];
    if (I < N / 2) {
        ((int2 *)out)[I] = pair;
        in[I] = out[2 * I + bug]; // BUG member_read_back
    }
}

CASE(bit_field)
{
    struct Flags {
        unsigned low : 3, middle : 2, high : 9;
    };
    Flags flags; // DECLARED bit_field
    flags.low = T;
    flags.high = 7;
    out[I] = flags.low + flags.high;
    if (bug)
        out[I] = flags.middle; // BUG bit_field
}

/* Reading one loads the others' bytes too. */
CASE(bit_fields_stored)
{
    struct Flags {
        unsigned low : 8, rest : 24;
    };
    Flags flags;
    flags.low = T;
    ((Flags *)out)[I] = flags;
    in[I] = ((Flags *)out)[I].low;
}

CASE(shifted_in)
{
    unsigned word; // DECLARED shifted_in
    for (int k = bug; k < 4; k++)
        word = word << 8 | (in[k] & 0xff);
    out[I] = (int)word; // BUG shifted_in
}

CASE(multiplied_in)
{
    unsigned word; // DECLARED multiplied_in
    for (int k = bug; k < 4; k++)
        word = word * 256 + (in[k] & 0xff);
    out[I] = (int)word; // BUG multiplied_in
}

CASE(low_half_of_product)
{
    unsigned word; // DECLARED low_half_of_product
    word = (word & 0xffff0000) | T;
    out[I] = (int)(word * (2 * I + 1) & ((0x10000 << bug) - 1)); // BUG low_half_of_product
}

CASE(fields_inserted)
{
    unsigned word; // DECLARED fields_inserted
    asm("bfi.b32 %0, %1, %0, 0, 16;" : "+r"(word) : "r"(in[I]));
    for (int bit = 16; bit < 32 - bug; bit++)
        word ^= (-(in[bit] & 1) ^ word) & 1u << bit;
    out[I] = (int)word; // BUG fields_inserted
}

CASE(in_a_union)
{
    union {
        unsigned char bytes[4];
        short halves[2];
    } parts; // DECLARED in_a_union
    parts.bytes[0] = 1;
    parts.bytes[1 + bug] = 2;
    out[I] = parts.halves[0] + 1; // BUG in_a_union
}

/* ---- Calls ----------------------------------------------------------------------------------- */

NOINLINE void maybe_set(int *result, bool sets, int depth)
{
    RECURSE(depth, maybe_set(result, sets, depth - 1));
    if (sets)
        *result = 1;
}

CASE(by_pointer)
{
    int result; // DECLARED by_pointer
    maybe_set(&result, !bug, 1);
    out[I] = result; // BUG by_pointer
}

NOINLINE int element(const int *cells, int at, int depth)
{
    RECURSE(depth, element(cells, at, depth - 1));
    return cells[at];
}

CASE(read_by_callee)
{
    int cells[2]; // DECLARED read_by_callee
    cells[0] = 1;
    (void)element(cells, 1, 1);
    out[I] = element(cells, bug, 1); // BUG read_by_callee
}

NOINLINE void put_either(int *to, int first, int second, bool puts_second, int depth)
{
    RECURSE(depth, put_either(to, first, second, puts_second, depth - 1));
    *to = puts_second ? second : first; // BUG by_value
}

CASE(by_value)
{
    int unused; // DECLARED by_value
    put_either(&out[I], 1, unused, bug, 1);
    put_either(&out[I], 1, 2, true, 1);
}

NOINLINE Padded doubled(Padded of, int depth)
{
    RECURSE(depth, doubled(of, depth - 1));
    of.value *= 2;
    return of;
}

CASE(struct_by_value)
{
    Padded first; // DECLARED struct_by_value
    first.value = in[I];
    Padded second = doubled(first, 1);
    out[I] = bug ? second.spare : (int)second.value; // BUG struct_by_value
}

static __device__ int plus_one(int value)
{
    return value + 1;
}

__device__ int (*step)(int) = plus_one;

CASE(by_function_pointer)
{
    int start; // DECLARED by_function_pointer
    if (!bug)
        start = 0;
    out[I] = step(start); // BUG by_function_pointer
}

template <class Body> NOINLINE void call(Body body, int depth)
{
    RECURSE(depth, call(body, depth - 1));
    body();
}

CASE(captured)
{
    int first, second; // DECLARED captured
    call([&] { (bug ? first : second) = 1; }, 1);
    call([&] { out[I] = second; }, 1); // BUG captured
}

CASE(set_by_library)
{
    float sine, cosine;
    int exponent;
    sincosf((float)in[I], &sine, &cosine);
    out[I] = (int)frexpf(sine + cosine, &exponent);
    out[I] += exponent;
}

/* ---- Other threads --------------------------------------------------------------------------- */

CASE(shuffled)
{
    double leaders; // DECLARED shuffled
    if (T % 32 == 0)
        leaders = in[I];
    out[I] = (int)__shfl_sync(ALL, leaders, bug); // BUG shuffled
}

CASE(exclusive_sum)
{
    int own; // DECLARED exclusive_sum
    if (T % 32 < 20)
        own = in[I];
    int sum = own;
    for (int d = 1; d < 32; d *= 2) {
        int below = __shfl_up_sync(ALL, sum, d);
        sum += T % 32 >= d ? below : 0;
    }
    if (T % 32 == 20)
        out[I] = bug ? sum : sum - own; // BUG exclusive_sum
}

CASE(in_a_ballot)
{
    bool wanted; // DECLARED in_a_ballot
    if (T % 32 < 20)
        wanted = T % 32 == 7;
    unsigned lanes = __ballot_sync(ALL, wanted);
    int any = __any_sync(ALL, wanted), all = __all_sync(ALL, wanted);
    if (T == 0)
        out[I] = any + all + __popc(lanes & ((1u << (20 + bug)) - 1)); // BUG in_a_ballot
}

CASE(in_a_vote)
{
    bool failed; // DECLARED in_a_vote
    if (T % 32 < 32 - bug)
        failed = false;
    if (__any_sync(ALL, failed) && T == 0) // BUG in_a_vote
        out[I] = 1;
}

CASE(partial_tile)
{
    __shared__ int tile[BLOCK * 2];
    int items[2]; // DECLARED partial_tile
    for (int k = 0; k < 2; k++)
        if (k * BLOCK + T < 100)
            items[k] = in[k * BLOCK + T];
    for (int k = 0; k < 2; k++)
        tile[k * BLOCK + T] = items[k];
    __syncthreads();
    for (int k = 0; k < 2; k++)
        items[k] = tile[2 * T + k];
    if (2 * T < 100 + bug)
        out[I] = items[0] + items[1]; // BUG partial_tile
    __syncthreads();
    tile[BLOCK + T] = 0;
    out[I] = tile[BLOCK + T];
}

/* What is written over an undefined value is defined, by whatever way its address was made. */
CASE(overwritten_in_shared)
{
    __shared__ __align__(16) int cells[BLOCK];
    int nothing;
    for (int way = 0; way < 3; way++) {
        cells[T] = nothing;
        if (way == 0)
            ((int *)(((size_t)cells + 15) / 16 * 16))[T] = 0;
        else if (way == 1)
            atomicExch(&cells[T], 0);
        else
            asm volatile(
                "st.shared.u32 [%0], 0;" ::"r"((unsigned)__cvta_generic_to_shared(&cells[T]))
                : "memory");
        out[I] = cells[T];
    }
}

/* The compiler cannot tell where a pointer from global memory leads. */
__device__ int *places[N];

CASE(set_by_another_pointer)
{
    __shared__ int tile[BLOCK];
    int item; // DECLARED set_by_another_pointer
    places[I] = &tile[T];
    for (int round = 0; round < 2; round++) {
        if (round == 1)
            tile[T] = item;
        if (!bug || round == 0)
            *places[I] = T;
        __syncthreads();
    }
    out[I] = tile[T]; // BUG set_by_another_pointer
}

CASE(structs_in_shared)
{
    __shared__ int2 pairs[BLOCK];
    int2 mine; // DECLARED structs_in_shared
    mine.x = in[I];
    pairs[T] = mine;
    __syncthreads();
    int2 other = pairs[BLOCK - 1 - T];
    other.x *= 2, other.y *= 2;
    out[I] = bug ? other.y : other.x; // BUG structs_in_shared
}

// NOLINTEND(clang-analyzer-core.*,clang-diagnostic-*uninitialized)

static const struct form forms[] = {
    FORM(sum, "uninitialized"),
    FORM(one_constant, "uninitialized"),
    FORM(each_iteration, "uninitialized"),
    FORM(branch, "uninitialized"),
    FORM(in_a_switch, "uninitialized"),
    FORM(subscript, "uninitialized"),
    FORM(pointer, "uninitialized"),
    FORM(atomic_operand, "uninitialized"),
    FORM(through_maths, "uninitialized"),
    FORM(maximum, "uninitialized"),
    FORM(selected, "uninitialized"),
    FORM(trip_count, "uninitialized"),
    FORM(chosen_element, "uninitialized"),
    FORM(dropped_results, "uninitialized"),
    FORM(guard_comes_last, "uninitialized"),
    FORM(guard_in_memory, "uninitialized"),
    FORM(guard_out_of_bounds, "uninitialized"),
    FORM(guard_is_undefined_in_shared, "uninitialized"),
    FORM(guard_is_chosen_too, "uninitialized"),
    FORM(guard_is_undefined, "uninitialized"),
    FORM(short_loop, "uninitialized"),
    FORM(missed_column, "uninitialized"),
    FORM(skipped_element, "uninitialized"),
    FORM(loop_left_early, "uninitialized"),
    FORM(bytes, "uninitialized"),
    FORM(unfilled_fragment, "uninitialized"),
    FORM(member, "uninitialized"),
    FORM(padding_by_words, "uninitialized"),
    FORM(computed_member, "uninitialized"),
    FORM(whole_struct, "uninitialized"),
    FORM(member_read_back, "uninitialized"),
    FORM(bit_field, "uninitialized"),
    FORM(bit_fields_stored, "clean"),
    FORM(shifted_in, "uninitialized"),
    FORM(multiplied_in, "uninitialized"),
    FORM(low_half_of_product, "uninitialized"),
    FORM(fields_inserted, "uninitialized"),
    FORM(in_a_union, "uninitialized"),
    FORM(by_pointer, "uninitialized"),
    FORM(read_by_callee, "uninitialized"),
    FORM(by_value, "uninitialized"),
    FORM(struct_by_value, "uninitialized"),
    FORM(by_function_pointer, "uninitialized"),
    FORM(captured, "uninitialized"),
    FORM(set_by_library, "clean"),
    FORM(shuffled, "uninitialized"),
    FORM(exclusive_sum, "uninitialized"),
    FORM(in_a_ballot, "uninitialized"),
    FORM(in_a_vote, "uninitialized"),
    FORM(partial_tile, "uninitialized"),
    FORM(overwritten_in_shared, "clean"),
    FORM(set_by_another_pointer, "uninitialized"),
    FORM(structs_in_shared, "uninitialized"),
};

int main(int argc, char **argv)
{
    return run_form(forms, argc, argv);
}
