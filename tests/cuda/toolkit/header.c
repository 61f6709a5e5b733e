/* Holds cuda/api.h against the real cuda.h. It passes if it compiles. */
#if __has_include(<cuda.h>)
#include <cuda.h>

#include "cuda/api.h"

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
