/* The passes that make vector code, in the order that vector.c runs them. */
#ifndef GPUSHIM_VECTOR_PASSES_H
#define GPUSHIM_VECTOR_PASSES_H

#include "compiler/device/device.h"
#include "compiler/ir/cfg.h"

enum { SMALLEST_PAGE = 4096 }; /* a read within it cannot fault if one of its bytes does not */

/* Something slow that vector code does at one line of the source. */
enum slowness { GATHERS, BY_LANE };

/* When code runs, from the least often. What is rare is kept short, and goes unreported. */
enum need { RARELY, WITH_IDLE_LANES, IF_GUESS_FAILS, ALWAYS };

struct kernel {
    const char *name;
    LLVMValueRef function;     /* of one thread; NULL once it is refused */
    const char *refusal;       /* why it has no vector code, or none for some blocks: "it ..." */
    struct map shared_offsets; /* of each static shared variable, a uint64_t */
    struct map constants;      /* the GPUSHIM_CONSTANTs that it reads, each to itself */
    struct map waits;          /* the loops that may wait for other threads, each to its poll */
    bool splits_barriers;      /* its warps may wait at different barriers at one time */
    bool is_large;             /* so it is built to be short: flatten.c, outline.c, slots.c */
    unsigned file_kernels;     /* how many its file has */
    const struct combining *combining; /* NULL if no atomic can be left pending */
    size_t size;        /* in instructions, without the tests and copies that caching.c adds */
    bool needs_vectors; /* caching.c has removed the gathers that spoke against them */
    struct built *variants;
    const char *plain_loop_note; /* why a variant has one lane */
    struct note *notes;
    bool noted; /* those are complete */
    struct kernel *next;
};

/* One way to cut a block into gangs of threads that run in lockstep. */
struct variant {
    unsigned lanes;
    enum gpushim__layout layout;
};

/* The checks give why the kernel cannot have vector code, or NULL. */
const char *check_inlining(struct kernel *kernel);
void prepare(LLVMModuleRef module);
void expand_bulk(LLVMValueRef function);                /* for prepare */
void drop_needless_unrolling(LLVMValueRef function);    /* likewise */
void keep_indexing_loops_rolled(LLVMValueRef function); /* small_arrays.c, for prepare */
const char *survey(struct kernel *kernel);
const char *check_support(struct kernel *kernel);
bool index_small_arrays_by_selects(struct kernel *kernel);
void turn_atomics_into_sums(LLVMModuleRef module);
void rejoin_after_faults(LLVMValueRef function);
void flatten_branches(const struct kernel *kernel);
const char *separate_tails(struct kernel *kernel);
void separate_epilogues(LLVMValueRef function);
const char *let_calls_meet(struct kernel *kernel);
void let_lanes_run_ahead(LLVMValueRef function);

/* tails.c: copies the nodes' blocks, and notes the copy of each block and instruction. Where the
 * first had a way in from `branch`, its copy has one from `gate`. */
void copy_nodes(LLVMBuilderRef builder, const struct node_list *nodes, LLVMBasicBlockRef branch,
                LLVMBasicBlockRef gate, struct map *copies);

LLVMValueRef copied(const struct map *copies, LLVMValueRef value); /* or itself, if it has none */
/* run_ahead.c: moves `first` and all after it to a new block, and returns that. */
LLVMBasicBlockRef split_before(LLVMBuilderRef builder, LLVMValueRef first);

/* Makes the block's phis take from `to` what they took from `from`; or if that is NULL, drop it. */
void rename_edge(LLVMBuilderRef builder, LLVMBasicBlockRef block, LLVMBasicBlockRef from,
                 LLVMBasicBlockRef to);

static inline bool may_be_global(LLVMValueRef pointer)
{
    enum memory memory = memory_of(pointer);
    return memory == GLOBAL_MEMORY || memory == ANY_MEMORY;
}

/* private.c: the size of an alloca's elements if it can be laid out by lane, or could be but for
 * copies and fills; or else 0. And the bytes that one lane's takes. */
uint64_t interleaving_unit(LLVMValueRef alloca, bool but_for_bulk);
uint64_t private_stride(LLVMValueRef alloca);

/* caching.c: returns whether it has changed the function. What it leaves there: calls that fill or
 * flush a window, calls that give the least of a value over the active lanes, the windows' allocas,
 * and copies of loops for when a gang's ranges overlap. */
bool cache_accesses(struct kernel *kernel);
bool is_window_move(LLVMValueRef value);
bool is_gang_minimum(LLVMValueRef value);
bool is_read_only_window(LLVMValueRef alloca);
bool is_in_fallback(LLVMValueRef instruction);
void use_avx512_windows(LLVMModuleRef module); /* windows.c */

/* grid.c: is it blockIdx.x * blockDim.x + threadIdx.x? Does the kernel need its blocks for nothing
 * else? Its sums may all have one constant in place of blockDim.x: that is its pitch, or else 0. */
bool is_grid_x(LLVMValueRef value);
bool may_run_across_blocks(const struct cfg *cfg);
uint32_t block_pitch(const struct cfg *cfg);

/* For prepare, and for a pass that has changed the control flow: the form that build_cfg needs. */
void canonicalise(LLVMModuleRef module);

/* The list ends with one of no lanes. */
const struct variant *choose_variants(const struct kernel *kernel, const struct cfg *cfg);
bool has_rows(const struct cfg *cfg); /* it asks for a thread's y or z */
bool expects_narrow_blocks(const struct cfg *cfg);
bool indexes_by_row(const struct cfg *cfg); /* it uses a thread's y for more than its rank */
bool needs_whole_warps(const struct cfg *cfg);
bool has_loop(const struct cfg *cfg);
bool gains_from_avx512(const struct cfg *cfg);

const struct shapes *find_shapes(const struct cfg *cfg, struct variant variant);
const struct shapes *find_block_shapes(const struct cfg *cfg); /* as if a block were one gang */
bool may_split_barriers(const struct shapes *shapes);
const struct combining *find_combining(const struct kernel *kernel, const struct cfg *cfg);
bool waits_for_all_lanes(LLVMValueRef instruction); /* of its warp, unless they have returned */
bool is_on_matrices(LLVMValueRef call); /* the whole warp makes it, at one place in the code */
const char *check_lockstep(const struct kernel *kernel, const struct shapes *shapes);
struct plan *make_plan(const struct kernel *kernel, const struct shapes *shapes,
                       bool is_last_resort);

/* budget.c: can the kernel afford a variant that has been written, as one for blocks of any width?
 * Can it afford its clone for AVX-512? */
bool affords_any_width(const struct kernel *kernel, const struct cfg *cfg, LLVMValueRef function);
bool affords_clone(const struct kernel *kernel, const struct shapes *shapes, LLVMValueRef function);

/* Adds a function of type gpushim__entry to the kernel's module. */
LLVMValueRef widen(struct kernel *kernel, const struct shapes *shapes, const struct plan *plan,
                   const char *symbol);

/* fission.c. Its arrays are needed only within the loops that it leaves. */
bool has_loop_to_split(const struct shapes *shapes);
void split_loops(struct kernel *kernel, const struct shapes *shapes);
bool is_loop_buffer(LLVMValueRef alloca);

/* chains.c */
bool has_chains_to_order(const struct shapes *shapes);
void order_chains(const struct shapes *shapes);

/* jam.c */
bool has_loop_to_jam(const struct shapes *shapes);
void jam_loops(struct kernel *kernel, const struct shapes *shapes);

/* tuning.c: make_plan and widen, with the loops arranged to suit the variant. */
LLVMValueRef write_variant(struct kernel *kernel, const struct shapes *shapes, bool is_last_resort,
                           const char *symbol, const struct plan **plan);

/* notes.c: for --report. The text is a sentence about the instruction's line. */
void add_line_note(struct kernel *kernel, LLVMValueRef instruction, const char *text,
                   enum need need);
void explain_plain_loop(struct kernel *kernel, const struct cfg *cfg, bool is_best);
void list_notes(const struct kernel *kernel);

void finish_line_tables(LLVMModuleRef module);
void widen_masks_for_avx2(LLVMModuleRef module);

#endif
