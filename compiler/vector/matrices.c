/* matrices.c: the vector forms of the operations on matrices. <gpushim/detail/ops.h> has their
 * layouts, and emu/matrices.c says what each gives.
 *
 * One product is hundreds of instructions, and a kernel may unroll hundreds of products. So each
 * form is a subroutine, which is written once for each set of constant operands. */
#include "widen.h"

enum { LANES = GPUSHIM__WARP_SIZE, ROWS = 8, WORDS = 4 /* in a row of a tile */ };

/* ---- Subroutines ----------------------------------------------------------------------------- */

/* Gives a subroutine's result. `call` is one that it serves. */
typedef LLVMValueRef body_writer(struct widener *w, LLVMValueRef call, LLVMValueRef *params);

static LLVMValueRef call_subroutine(struct widener *w, LLVMValueRef call, const char *name,
                                    body_writer *write, LLVMValueRef *arguments, unsigned count)
{
    LLVMValueRef result = call_named(builder, format("gpushim__warp_%s", name),
                                     wide_type(w, LLVMTypeOf(call)), arguments, count);
    LLVMValueRef function = LLVMGetCalledValue(result);
    if (!LLVMIsDeclaration(function))
        return result;

    LLVMValueRef *params = allocate(count, sizeof(LLVMValueRef));
    LLVMGetParams(function, params);
    LLVMBuilderRef callers = builder;
    builder = LLVMCreateBuilder();
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(function, ""));
    LLVMBuildRet(builder, write(w, call, params));
    LLVMDisposeBuilder(builder);
    builder = callers;
    make_internal(function);
    add_attribute(function, "nounwind", 0);
    if (!IS_OP(call, spread_rows))
        make_pure(function);
    return result;
}

/* Passes the call's operands from `first` on. Idle lanes' are undefined, but must not be poison. */
static LLVMValueRef call_with_registers(struct widener *w, LLVMValueRef call, const char *name,
                                        body_writer *write, unsigned first)
{
    LLVMValueRef arguments[GPUSHIM__MMA_OPERANDS];
    unsigned count = 0;
    for (unsigned i = WARP_VALUE + first; i < operand_count(call); i++)
        arguments[count++] = BUILD(Freeze, vector_of(w, operand(call, i)));
    return call_subroutine(w, call, name, write, arguments, count);
}

static unsigned constant_of(LLVMValueRef call, unsigned position)
{
    return constant_operand(call, WARP_VALUE + position);
}

static LLVMValueRef struct_of(struct widener *w, LLVMValueRef call, LLVMValueRef *vectors)
{
    LLVMValueRef all = NULL;
    for (unsigned i = 0; i < count_results(LLVMTypeOf(call)); i++)
        all = with_result(w, LLVMTypeOf(call), all, i, vectors[i]);
    return all;
}

/* ---- Moving tiles ---------------------------------------------------------------------------- */

static LLVMValueRef tile_of(struct widener *w, LLVMValueRef *rows)
{
    return BUILD(BitCast, concatenate(w, rows, ROWS), wide_type(w, I32));
}

static LLVMValueRef write_row_loads(struct widener *w, LLVMValueRef call, LLVMValueRef *params)
{
    LLVMValueRef tiles[LANES / ROWS], rows[ROWS];
    for (unsigned tile = 0; tile < COUNT(tiles); tile++) {
        tiles[tile] = LLVMGetPoison(wide_type(w, I32));
        if (tile >= constant_of(call, GPUSHIM__ROW_TILES))
            continue;
        for (unsigned row = 0; row < ROWS; row++)
            rows[row] = load_unaligned(builder, LLVMVectorType(I16, ROWS),
                                       BUILD(ExtractElement, params[0], i32(tile * ROWS + row)));
        if (constant_of(call, GPUSHIM__ROW_TRANSPOSES))
            transpose_squares(rows, ROWS);
        tiles[tile] = tile_of(w, rows);
    }
    return struct_of(w, call, tiles);
}

/* An idle lane's pointer may be anything, so it is given an active one's. */
LLVMValueRef vector_spread_rows(struct widener *w, LLVMValueRef call)
{
    LLVMValueRef row = operand(call, WARP_VALUE + GPUSHIM__ROW), rows = vector_of(w, row);
    if (!all_active(w))
        rows = blend(w, w->mask, rows, splat(w, lane_of(w, row, lowest_lane(w->mask))));
    const char *name = format("rows_%u_%u", constant_of(call, GPUSHIM__ROW_TILES),
                              constant_of(call, GPUSHIM__ROW_TRANSPOSES));
    return call_subroutine(w, call, name, write_row_loads, &rows, 1);
}

static LLVMValueRef write_transposition(struct widener *w, LLVMValueRef call, LLVMValueRef *params)
{
    (void)call;
    LLVMValueRef halves = BUILD(BitCast, params[0], LLVMVectorType(I16, 2 * LANES)), rows[ROWS];
    for (unsigned row = 0; row < ROWS; row++)
        rows[row] = shuffle(halves, halves, row * ROWS, ROWS);
    transpose_squares(rows, ROWS);
    return tile_of(w, rows);
}

LLVMValueRef vector_movmatrix(struct widener *w, LLVMValueRef call)
{
    return call_with_registers(w, call, "movmatrix", write_transposition, 0);
}

/* ---- Products -------------------------------------------------------------------------------- */

/* Gives each lane that word of its own row of A. */
static LLVMValueRef along_rows(LLVMValueRef tile, unsigned word)
{
    unsigned picks[LANES];
    for (unsigned lane = 0; lane < LANES; lane++)
        picks[lane] = lane / WORDS * WORDS + word;
    return permute(tile, tile, picks, LANES);
}

/* B's words in the order of their use: by word, then the even columns before the odd. */
static LLVMValueRef by_word(LLVMValueRef tile)
{
    unsigned picks[LANES];
    for (unsigned i = 0; i < LANES; i++)
        picks[i] = (i % WORDS * 2 + i / WORDS % 2) * WORDS + i / ROWS;
    return permute(tile, tile, picks, LANES);
}

/* From those, gives each lane that word of its even or its odd column. */
static LLVMValueRef down_columns(LLVMValueRef words, unsigned word, unsigned parity)
{
    unsigned picks[LANES];
    for (unsigned lane = 0; lane < LANES; lane++)
        picks[lane] = word * ROWS + parity * WORDS + lane % WORDS;
    return permute(words, words, picks, LANES);
}

static LLVMValueRef as_floats(struct widener *w, LLVMValueRef bits)
{
    return BUILD(BitCast, bits, wide_type(w, FLOAT));
}

/* Without F16C. A product corrects the exponent's bias, and so makes subnormal halves normal. */
static LLVMValueRef widen_halves(struct widener *w, LLVMValueRef at_top)
{
    LLVMValueRef moved =
        BUILD(And, BUILD(AShr, at_top, splat(w, i32(3))), splat(w, i32(0x8fffe000)));
    LLVMValueRef exponent = splat(w, i32(0x0f800000));
    LLVMValueRef is_finite = BUILD(ICmp, LLVMIntNE, BUILD(And, moved, exponent), exponent);
    return BUILD(Select, is_finite,
                 BUILD(FMul, as_floats(w, moved), splat(w, LLVMConstReal(FLOAT, 0x1p112))),
                 as_floats(w, BUILD(Or, moved, splat(w, i32(0x7f800000)))));
}

/* One element of each lane's word, as a float or as an integer of 32 bits. */
static LLVMValueRef number_in(struct widener *w, LLVMValueRef words, enum gpushim__element element,
                              unsigned index)
{
    unsigned width = GPUSHIM__ELEMENT_BITS(element), kept = element == GPUSHIM__TF32 ? 19 : width;
    if (element == GPUSHIM__F16 && (target.avx2 || !target.x86)) {
        LLVMValueRef bits =
            BUILD(Trunc, BUILD(LShr, words, splat(w, i32(16 * index))), wide_type(w, I16));
        return BUILD(FPExt, BUILD(BitCast, bits, wide_type(w, LLVMHalfType())),
                     wide_type(w, FLOAT));
    }
    LLVMValueRef at_top = BUILD(Shl, words, splat(w, i32(32 - width * (index + 1))));
    if (element == GPUSHIM__F16)
        return widen_halves(w, at_top);
    if (element < GPUSHIM__S8)
        return as_floats(w, BUILD(And, at_top, splat(w, i32(UINT32_MAX << (32 - kept)))));
    bool is_signed = element == GPUSHIM__S8 || element == GPUSHIM__S4;
    return BUILD(BinOp, is_signed ? LLVMAShr : LLVMLShr, at_top, splat(w, i32(32 - width)));
}

/* A float holds any product of halves, so fusing that changes nothing. */
static LLVMValueRef add_product(LLVMValueRef sum, LLVMValueRef a, LLVMValueRef b,
                                enum gpushim__element element)
{
    if (element == GPUSHIM__F16 && target.avx2)
        return INTRINSIC("llvm.fma", a, b, sum);
    if (element < GPUSHIM__S8)
        return BUILD(FAdd, sum, BUILD(FMul, a, b));
    if (element < GPUSHIM__BITS_AND)
        return multiply_add(a, b, sum);
    LLVMValueRef bits = BUILD(BinOp, element == GPUSHIM__BITS_AND ? LLVMAnd : LLVMXor, a, b);
    return BUILD(Add, sum, INTRINSIC("llvm.ctpop", bits));
}

static LLVMValueRef with_nan_as(struct widener *w, LLVMValueRef reals, LLVMValueRef nan)
{
    return BUILD(Select, BUILD(FCmp, LLVMRealUNO, reals, reals),
                 BUILD(BitCast, splat(w, nan), LLVMTypeOf(reals)), reals);
}

/* Adds to one accumulator's two registers the product of two tiles. */
static void add_step(struct widener *w, LLVMValueRef call, LLVMValueRef *sums, LLVMValueRef a,
                     LLVMValueRef b)
{
    enum { MOST_PER_WORD = 8 };
    enum gpushim__element element = constant_of(call, GPUSHIM__MMA_A_ELEMENT);
    unsigned per_word = 32 / GPUSHIM__ELEMENT_BITS(element);
    LLVMValueRef of_a[MOST_PER_WORD], of_b[MOST_PER_WORD], b_words = by_word(b);
    for (unsigned i = 0; i < per_word; i++) {
        of_a[i] = number_in(w, a, element, i);
        of_b[i] = number_in(w, b_words, constant_of(call, GPUSHIM__MMA_B_ELEMENT), i);
    }
    for (unsigned word = 0; word < WORDS; word++)
        for (unsigned i = 0; i < per_word; i++)
            for (unsigned parity = 0; parity < 2; parity++)
                sums[parity] = add_product(sums[parity], along_rows(of_a[i], word),
                                           down_columns(of_b[i], word, parity), element);
}

static LLVMValueRef write_product(struct widener *w, LLVMValueRef call, LLVMValueRef *params)
{
    LLVMValueRef *a = params, *b = params + GPUSHIM__MMA_B - GPUSHIM__MMA_A;
    LLVMValueRef *sums = params + GPUSHIM__MMA_C - GPUSHIM__MMA_A;
    bool is_real = constant_of(call, GPUSHIM__MMA_A_ELEMENT) < GPUSHIM__S8;
    for (unsigned i = 0; i < 4 && is_real; i++)
        sums[i] = as_floats(w, sums[i]);
    for (size_t half = 0; half < 2; half++)
        for (size_t step = 0; step < constant_of(call, GPUSHIM__MMA_STEPS); step++)
            add_step(w, call, sums + 2 * half, a[2 * step + half], b[step]);
    for (unsigned i = 0; i < 4 && is_real; i++)
        sums[i] = BUILD(BitCast, with_nan_as(w, sums[i], i32(INT32_MAX)), wide_type(w, I32));
    return struct_of(w, call, sums);
}

LLVMValueRef vector_mma(struct widener *w, LLVMValueRef call)
{
    const char *name =
        format("mma_%u_%u_%u", constant_of(call, GPUSHIM__MMA_A_ELEMENT),
               constant_of(call, GPUSHIM__MMA_B_ELEMENT), constant_of(call, GPUSHIM__MMA_STEPS));
    return call_with_registers(w, call, name, write_product, GPUSHIM__MMA_A);
}

static LLVMValueRef write_f64_product(struct widener *w, LLVMValueRef call, LLVMValueRef *params)
{
    LLVMValueRef a = params[0], b_words = by_word(params[1]), *sums = params + 2;
    for (unsigned parity = 0; parity < 2; parity++) {
        for (unsigned word = 0; word < WORDS; word++)
            sums[parity] = INTRINSIC("llvm.fma", along_rows(a, word),
                                     down_columns(b_words, word, parity), sums[parity]);
        sums[parity] = with_nan_as(w, sums[parity], i64(UINT64_C(0xfff8) << 48));
    }
    return struct_of(w, call, sums);
}

LLVMValueRef vector_mma_f64(struct widener *w, LLVMValueRef call)
{
    return call_with_registers(w, call, "mma_f64", write_f64_product, 0);
}
