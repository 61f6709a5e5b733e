/* Holds cuda/api.h against the real cuda.h. It passes if it compiles. */
#if __has_include(<cuda.h>)
#include <cuda.h>

#include "cuda/api.h"

#include <cudaTypedefs.h>

/* Our struct has a tag of its own, so it is compared member by member. */
#define CHECK_MEMBER(ours, theirs)                                                                 \
    _Static_assert(offsetof(struct cu_rows, ours) == offsetof(CUDA_MEMCPY2D, theirs) &&            \
                       sizeof((struct cu_rows *)0)->ours == sizeof((CUDA_MEMCPY2D *)0)->theirs,    \
                   #theirs " has another place or size");
#define CHECK_SIDE(side)                                                                           \
    CHECK_MEMBER(side.x_bytes, side##XInBytes)                                                     \
    CHECK_MEMBER(side.y, side##Y)                                                                  \
    CHECK_MEMBER(side.memory_type, side##MemoryType)                                               \
    CHECK_MEMBER(side.host, side##Host)                                                            \
    CHECK_MEMBER(side.device, side##Device)                                                        \
    CHECK_MEMBER(side.array, side##Array)                                                          \
    CHECK_MEMBER(side.pitch, side##Pitch)
CHECK_SIDE(src) /* NOLINT(bugprone-sizeof-expression): some members are pointers */
CHECK_SIDE(dst) /* NOLINT(bugprone-sizeof-expression) */
CHECK_MEMBER(row_bytes, WidthInBytes)
CHECK_MEMBER(count, Height)
_Static_assert(sizeof(struct cu_rows) == sizeof(CUDA_MEMCPY2D), "CUDA_MEMCPY2D has another size");
#define cu_rows CUDA_MEMCPY2D_st

/* The one outdated call that we want, for drivers before CUDA 12.8. */
#undef cuEventElapsedTime
extern __typeof__(*(PFN_cuEventElapsedTime_v2000)0) cuEventElapsedTime;

#define SAME(a, b) __builtin_types_compatible_p(a, b)
#define TEXT(name) #name

/* cuda.h turns an outdated name into a longer one with a macro, which TEXT sees and # does not. */
#define CHECK_CALL(required, symbol, parameters)                                                   \
    _Static_assert(sizeof #symbol == sizeof TEXT(symbol), #symbol " has a newer version");         \
    _Static_assert(SAME(__typeof__(symbol), cu_result parameters), #symbol " has another type");
GPUSHIM__CUDA_CALLS(CHECK_CALL)

#define CHECK_CONSTANT(name, value) _Static_assert((name) == (value), #name " has another value");
#define CHECK_RESULT(name, value, status) CHECK_CONSTANT(name, value)
GPUSHIM__CUDA_CONSTANTS(CHECK_CONSTANT)
GPUSHIM__CUDA_RESULTS(CHECK_RESULT)
#endif
