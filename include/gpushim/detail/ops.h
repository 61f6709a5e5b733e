/* The table of operations: all that a thread can ask for beyond plain instructions. Not part of the
 * API. Device code's declarations (ir.h), the device compiler's questions (compiler/ir/ops.h) and
 * the library's references (emu/references.c) all come from it. docs/architecture.md shows how to
 * add a row.
 *
 * Signature. __word has 16, 32 or 64 bits, as the caller chooses. A result of several values is a
 * __pair, or another struct of scalars.
 *
 * Uniformity, among the active lanes of a warp:
 *   UNIFORM      the same in all
 *   AS_OPERANDS  the same in all if each operand is
 *   AS_MASK      the same in all if the mask is
 *   PER_LANE     it may differ
 *
 * Flags:
 *   PURE           it neither reads nor writes memory
 *   IN_LOCKSTEP    it needs to know which lanes are running together
 *   BLOCK_BARRIER  it waits for the whole block
 *   ORDERS         it orders the memory accesses of the threads that meet at it
 *   POLLS          a loop may use it to wait for another thread
 *   FAULTS         it does not return. Its reference takes the thread's rank last
 *   MOVES_VALUE    its result is another lane's first operand, so undefined if that lane is absent
 *   GIVES_LANES    its result is a set of lanes that take part in it
 *   OBSERVES       it tells an observer what the lanes that are running together do. Only observed
 *                  code has these: see observed.h
 *
 * Reference: the function that says what it does.
 *   OP       one thread calls it with the same operands, after the site if it is a BLOCK_BARRIER.
 *            One that is BUILT_IN has none, since each back end writes it out
 *   WARP_OP  has a mask before the listed operands, and waits for the live lanes in that. Its
 *            reference, in emu/references.c, then works out the results of them all */
#ifndef GPUSHIM_DETAIL_OPS_H
#define GPUSHIM_DETAIL_OPS_H

/* clang-format off */
#define GPUSHIM__OPERATIONS(GPUSHIM__OP, GPUSHIM__WARP_OP)                                         \
    GPUSHIM__OP(thread_idx,    unsigned, (int __axis), PER_LANE, PURE, BUILT_IN)                   \
    GPUSHIM__OP(block_idx,     unsigned, (int __axis), UNIFORM,  PURE, BUILT_IN)                   \
    GPUSHIM__OP(block_dim,     unsigned, (int __axis), UNIFORM,  PURE, BUILT_IN)                   \
    GPUSHIM__OP(grid_dim,      unsigned, (int __axis), UNIFORM,  PURE, BUILT_IN)                   \
    GPUSHIM__OP(dynamic_bytes, unsigned long, (),      UNIFORM,  PURE, BUILT_IN)                   \
    GPUSHIM__OP(is_warp_code,  int, (),                UNIFORM,  PURE, BUILT_IN)                   \
    GPUSHIM__OP(active_mask,   unsigned, (), UNIFORM, IN_LOCKSTEP | GIVES_LANES, BUILT_IN)         \
                                                                                                   \
    GPUSHIM__OP(atomic, __word, (void *__address, int __op, int __number, __word __value,          \
                                 __word __expected, int __scope, int __order),                     \
                PER_LANE, POLLS, BUILT_IN)                                                         \
    GPUSHIM__OP(fence,  void, (int __scope, int __order), UNIFORM, POLLS, BUILT_IN)                \
    GPUSHIM__OP(sync_event, void, (int __event, void *__barrier, unsigned __number),               \
                UNIFORM, POLLS, BUILT_IN)                                                          \
    GPUSHIM__OP(pause,  void, (),                         UNIFORM, POLLS, gpushim__yield)          \
    GPUSHIM__OP(clock,  unsigned long, (),                UNIFORM, POLLS, gpushim__clock)          \
                                                                                                   \
    GPUSHIM__OP(observe_access, void, (unsigned __point, const void *__address),                   \
                UNIFORM, OBSERVES, BUILT_IN)                                                       \
    GPUSHIM__OP(observe_branch, void, (unsigned __point, unsigned __taken),                        \
                UNIFORM, OBSERVES, BUILT_IN)                                                       \
                                                                                                   \
    GPUSHIM__OP(barrier,       void,     (),                                                       \
                UNIFORM, BLOCK_BARRIER | ORDERS, gpushim__barrier)                                 \
    GPUSHIM__OP(barrier_count, unsigned, (unsigned __count),                                       \
                UNIFORM, BLOCK_BARRIER | ORDERS, gpushim__counting_barrier)                        \
    GPUSHIM__OP(grid_barrier,  void,     (int __complete),                                         \
                UNIFORM, BLOCK_BARRIER | ORDERS, gpushim__grid_barrier)                            \
                                                                                                   \
    GPUSHIM__OP(trap,    void, (const char *__file, unsigned __line, const char *__assertion),     \
                PER_LANE, FAULTS, gpushim__trap)                                                   \
    GPUSHIM__OP(overrun, void, (const char *__site, unsigned long __offset, unsigned long __size), \
                PER_LANE, FAULTS, gpushim__shared_overrun)                                         \
                                                                                                   \
    GPUSHIM__OP(half_to_float,   float, (unsigned __bits),                                         \
                AS_OPERANDS, PURE, gpushim__half_to_float)                                         \
    GPUSHIM__OP(float_to_half,   unsigned, (float __x), AS_OPERANDS, PURE, gpushim__float_to_half) \
    GPUSHIM__OP(float_to_bfloat, unsigned, (float __x),                                            \
                AS_OPERANDS, PURE, gpushim__float_to_bfloat)                                       \
    GPUSHIM__OP(narrow_to_odd,   float, (double __x), AS_OPERANDS, PURE, gpushim__narrow_to_odd)   \
    GPUSHIM__OP(addf_to_odd,     float, (float __x, float __y),                                    \
                AS_OPERANDS, PURE, gpushim__addf_to_odd)                                           \
    GPUSHIM__OP(add_to_odd,      double, (double __x, double __y),                                 \
                AS_OPERANDS, PURE, gpushim__add_to_odd)                                            \
                                                                                                   \
    GPUSHIM__WARP_OP(sync_warp, void, (), UNIFORM, ORDERS, only_wait)                              \
    GPUSHIM__WARP_OP(shfl,      __word, (__word __value, unsigned __lane, unsigned __width),       \
                     PER_LANE, MOVES_VALUE, read_lane)                                             \
    GPUSHIM__WARP_OP(shfl_up,   __word, (__word __value, unsigned __delta, unsigned __width),      \
                     PER_LANE, MOVES_VALUE, read_lane_below)                                       \
    GPUSHIM__WARP_OP(shfl_down, __word, (__word __value, unsigned __delta, unsigned __width),      \
                     PER_LANE, MOVES_VALUE, read_lane_above)                                       \
    GPUSHIM__WARP_OP(shfl_xor,  __word, (__word __value, unsigned __bits, unsigned __width),       \
                     PER_LANE, MOVES_VALUE, read_xor_lane)                                         \
    GPUSHIM__WARP_OP(ballot,    unsigned, (unsigned __vote), AS_MASK, GIVES_LANES, ballot)         \
    GPUSHIM__WARP_OP(vote_any,  unsigned, (unsigned __vote), AS_MASK, 0, vote_any)                 \
    GPUSHIM__WARP_OP(vote_all,  unsigned, (unsigned __vote), AS_MASK, 0, vote_all)                 \
    GPUSHIM__WARP_OP(match_any, unsigned, (__word __value), PER_LANE, GIVES_LANES, match_any)      \
    GPUSHIM__WARP_OP(match_all, __pair,   (__word __value), PER_LANE, 0, match_all)                \
    GPUSHIM__WARP_OP(reduce_add,  unsigned, (unsigned __value), AS_MASK, 0, reduce_add)            \
    GPUSHIM__WARP_OP(reduce_smin, unsigned, (unsigned __value), AS_MASK, 0, reduce_smin)           \
    GPUSHIM__WARP_OP(reduce_umin, unsigned, (unsigned __value), AS_MASK, 0, reduce_umin)           \
    GPUSHIM__WARP_OP(reduce_smax, unsigned, (unsigned __value), AS_MASK, 0, reduce_smax)           \
    GPUSHIM__WARP_OP(reduce_umax, unsigned, (unsigned __value), AS_MASK, 0, reduce_umax)           \
    GPUSHIM__WARP_OP(reduce_and,  unsigned, (unsigned __value), AS_MASK, 0, reduce_and)            \
    GPUSHIM__WARP_OP(reduce_or,   unsigned, (unsigned __value), AS_MASK, 0, reduce_or)             \
    GPUSHIM__WARP_OP(reduce_xor,  unsigned, (unsigned __value), AS_MASK, 0, reduce_xor)            \
                                                                                                   \
    GPUSHIM__WARP_OP(sync_for_lane, unsigned, (), PER_LANE, ORDERS, lane_numbers)                  \
    GPUSHIM__WARP_OP(spread_rows, __quad, (const void *__row, int __tiles, int __transposes,       \
                                           unsigned long long __low, unsigned long long __high),   \
                     PER_LANE, 0, gpushim__spread_rows)                                            \
    GPUSHIM__WARP_OP(movmatrix, unsigned, (unsigned __tile), PER_LANE, 0, gpushim__movmatrix)      \
    GPUSHIM__WARP_OP(mma, __quad, (int __a_element, int __b_element, int __steps, unsigned __a0,   \
                                   unsigned __a1, unsigned __a2, unsigned __a3, unsigned __b0,     \
                                   unsigned __b1, unsigned __c0, unsigned __c1, unsigned __c2,     \
                                   unsigned __c3),                                                 \
                     PER_LANE, 0, gpushim__mma)                                                    \
    GPUSHIM__WARP_OP(mma_f64, __doubles, (double __a, double __b, double __c0, double __c1),       \
                     PER_LANE, 0, gpushim__mma_f64)                                                \
    GPUSHIM__WARP_OP(mma_sparse, __quad, (int __a_element, int __b_element, int __steps,           \
                                          unsigned __a0, unsigned __a1, unsigned __a2,             \
                                          unsigned __a3, unsigned __b0, unsigned __b1,             \
                                          unsigned __c0, unsigned __c1, unsigned __c2,             \
                                          unsigned __c3, unsigned __b2, unsigned __b3,             \
                                          unsigned __metadata, int __selector),                    \
                     PER_LANE, 0, gpushim__mma_sparse)
/* clang-format on */

#define GPUSHIM__NUMBER_OP(name, ...) GPUSHIM__OP_##name,
enum gpushim__op {
    GPUSHIM__NO_OP,
    GPUSHIM__OPERATIONS(GPUSHIM__NUMBER_OP, GPUSHIM__NUMBER_OP) GPUSHIM__OP_COUNT
};

/* ---- The constant operands of atomics and fences --------------------------------------------- */

enum gpushim__atomic_op {
    GPUSHIM__ADD,
    GPUSHIM__SUB,
    GPUSHIM__EXCH,
    GPUSHIM__MIN,
    GPUSHIM__MAX,
    GPUSHIM__CAS,
    GPUSHIM__AND,
    GPUSHIM__OR,
    GPUSHIM__XOR,
    GPUSHIM__INC,
    GPUSHIM__DEC,
    GPUSHIM__LOAD
};

/* How an atomic reads its word. */
enum gpushim__number { GPUSHIM__UNSIGNED, GPUSHIM__SIGNED, GPUSHIM__REAL };

enum gpushim__scope { GPUSHIM__DEVICE_SCOPE, GPUSHIM__BLOCK_SCOPE, GPUSHIM__SYSTEM_SCOPE };

/* Flags. With none it is relaxed, as CUDA's own atomics are; CUDA's fences have all three. */
enum { GPUSHIM__ACQUIRE = 1, GPUSHIM__RELEASE = 2, GPUSHIM__TOTAL_ORDER = 4, GPUSHIM__SEQ_CST = 7 };

/* What the checker must hear of. Elsewhere each is a fence for the block, or nothing. */
enum gpushim__sync_event {
    GPUSHIM__ARRIVES, /* at a barrier's word, in the phase of this number. It releases */
    GPUSHIM__ARRIVES_AFTER_COPIES,
    GPUSHIM__PASSES, /* it has seen that this phase is over. It acquires */
    GPUSHIM__COMMITS_COPIES,
    GPUSHIM__AWAITS_COPIES /* all but this number of groups */
};

/* ---- Matrices -------------------------------------------------------------------------------- */

/* A tile is 8 rows of 16 bytes, in one register of a warp: lane 4r + t has word t of row r. An
 * accumulator is 8 x 8 numbers in two registers: lane 4r + t has columns 2t and 2t + 1 of row r.
 *
 *   sync_for_lane  is sync_warp, and gives the lane's number. It goes round a matrix's accesses
 *   spread_rows    gives 1, 2 or 4 tiles, of which lane 8i + r brings row r of tile i. The lane has
 *                  just loaded its two halves from `__row`, so that the checker sees plain loads.
 *                  Vector code drops those, and reads the rows itself
 *   movmatrix      transposes a tile of 16-bit elements, as spread_rows can
 *   mma            adds to two accumulators, c0 c1 above c2 c3, the product of the tiles a0 above
 *                  a1 with the transpose of b0. A second step adds that of a2 above a3 with b1.
 *                  Accumulators are the bits of floats or of integers, as the elements are
 *   mma_f64        is the same for one accumulator and one step, with a double for a word
 *   mma_sparse     is mma where a tile of A stands for two, and so meets two tiles of B. The
 *                  metadata say where its elements belong, as for PTX's mma.sp */
enum gpushim__element {
    GPUSHIM__F16,
    GPUSHIM__BF16,
    GPUSHIM__TF32,
    GPUSHIM__S8, /* the first of the integers */
    GPUSHIM__U8,
    GPUSHIM__S4,
    GPUSHIM__U4,
    GPUSHIM__BITS_AND, /* a word of bits, whose product with another is the count of this */
    GPUSHIM__BITS_XOR
};

#define GPUSHIM__ELEMENT_BITS(element)                                                             \
    ((element) <= GPUSHIM__BF16                              ? 16u                                 \
     : (element) == GPUSHIM__TF32 || (element) > GPUSHIM__U4 ? 32u                                 \
     : (element) <= GPUSHIM__U8                              ? 8u                                  \
                                                             : 4u)

/* The positions of their operands, after the mask. */
enum { GPUSHIM__ROW, GPUSHIM__ROW_TILES, GPUSHIM__ROW_TRANSPOSES, GPUSHIM__ROW_HALVES };
enum {
    GPUSHIM__MMA_A_ELEMENT = 0,
    GPUSHIM__MMA_B_ELEMENT = 1,
    GPUSHIM__MMA_STEPS = 2,
    GPUSHIM__MMA_A = 3,
    GPUSHIM__MMA_B = GPUSHIM__MMA_A + 4,
    GPUSHIM__MMA_C = GPUSHIM__MMA_B + 2,
    GPUSHIM__MMA_OPERANDS = GPUSHIM__MMA_C + 4,
    GPUSHIM__SPARSE_METADATA = GPUSHIM__MMA_OPERANDS + 2,
    GPUSHIM__SPARSE_SELECTOR = GPUSHIM__SPARSE_METADATA + 1,
    GPUSHIM__SPARSE_OPERANDS = GPUSHIM__SPARSE_SELECTOR + 1
};
#define GPUSHIM__TILE_OF_B(tile)                                                                   \
    ((tile) % 2 + ((tile) < 2 ? GPUSHIM__MMA_B : GPUSHIM__MMA_OPERANDS))

#endif
