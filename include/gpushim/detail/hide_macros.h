/* Sets aside the user's macros that have the names of our members, parameters and locals. Each
 * public header includes this first, so it has no guard, and ends with GPUSHIM__RESTORE_MACROS.
 * Not part of the API.
 *
 * Our own macros expand after that, so what they expand to has no ordinary name at all.
 * tests/install/macros.sh checks both, and tells of any name that is missing here. A name is here
 * twice, since no macro can yield an #undef.
 *
 * NVRTC cannot save a macro, so there the library includes our headers before the user's text. */

#ifdef __CUDACC_RTC__
#define GPUSHIM__RESTORE_MACROS
#else

/* clang-format off */
#ifndef GPUSHIM__RESTORE_MACROS
#define GPUSHIM__ORDINARY_NAMES(m)                                                                 \
    m(abi) m(add) m(address) m(align) m(aligned) m(all) m(always_inline) m(args) m(array)          \
    m(assertion) m(at) m(axis) m(backend) m(before) m(began) m(bits) m(block) m(bound) m(byte)     \
    m(bytes) m(cause) m(change) m(checked) m(claimed) m(code) m(complete) m(compute_major)         \
    m(compute_minor) m(config) m(config_size) m(constant) m(constant_bytes) m(constants)           \
    m(cooperative) m(count) m(counted) m(counting) m(cpu) m(d) m(defines) m(device) m(dim) m(done) \
    m(dst) m(dst_pitch) m(dynamic_bytes) m(dynamic_shared) m(end) m(entry) m(event) m(expected)    \
    m(f) m(file) m(first) m(for_debugger) m(from) m(function) m(gangs) m(given) m(gpu_entry)       \
    m(grid) m(high) m(hook) m(i) m(idx) m(image) m(index) m(indices) m(info) m(integer) m(is_bool) \
    m(is_pass) m(is_signed) m(kernel) m(kind) m(l) m(lanes) m(late) m(late_site) m(layout) m(left) \
    m(length) m(level) m(line) m(list) m(ll) m(loaded) m(low) m(mask) m(max) m(max_block)          \
    m(max_block_threads) m(max_grid) m(max_shared_bytes) m(max_threads) m(memory) m(memory_bytes)  \
    m(message) m(milliseconds) m(min) m(module) m(multiprocessors) m(mutex_atomics) m(name)        \
    m(next) m(no_warp_reason) m(noinline) m(noplt) m(noreturn) m(nothrow) m(now) m(number)         \
    m(offset) m(old) m(op) m(operand) m(options) m(ordered) m(other) m(others) m(param_count)      \
    m(params) m(part) m(parts) m(passes) m(path) m(predicate) m(pun) m(rank) m(reach) m(record)    \
    m(report) m(rest) m(right) m(room) m(row_bytes) m(rows) m(run) m(seen) m(share)                \
    m(shared_bytes) m(shared_limit) m(shared_per_thread) m(site) m(sites) m(size) m(source) m(src) \
    m(src_pitch) m(stack_bytes) m(start) m(state) m(static_shared) m(static_shared_bytes)          \
    m(status) m(stream) m(sum) m(text) m(thread) m(threads) m(tls_model) m(to) m(top) m(total)     \
    m(truth) m(twins) m(type) m(u) m(ul) m(ull) m(unused) m(user) m(value) m(w) m(waiting) m(warp) \
    m(warp_count) m(warp_size) m(whole) m(width) m(word) m(words) m(workspace) m(x) m(y) m(z)
#define GPUSHIM__SAVE(name) GPUSHIM__SAY(push_macro(#name))
#define GPUSHIM__RESTORE(name) GPUSHIM__SAY(pop_macro(#name))
#define GPUSHIM__SAY(text) _Pragma(#text)
#define GPUSHIM__RESTORE_MACROS GPUSHIM__ORDINARY_NAMES(GPUSHIM__RESTORE)
#endif
/* clang-format on */

GPUSHIM__ORDINARY_NAMES(GPUSHIM__SAVE)
#undef abi
#undef add
#undef address
#undef align
#undef aligned
#undef all
#undef always_inline
#undef args
#undef array
#undef assertion
#undef at
#undef axis
#undef backend
#undef before
#undef began
#undef bits
#undef block
#undef bound
#undef byte
#undef bytes
#undef cause
#undef change
#undef checked
#undef claimed
#undef code
#undef complete
#undef compute_major
#undef compute_minor
#undef config
#undef config_size
#undef constant
#undef constant_bytes
#undef constants
#undef cooperative
#undef count
#undef counted
#undef counting
#undef cpu
#undef d
#undef defines
#undef device
#undef dim
#undef done
#undef dst
#undef dst_pitch
#undef dynamic_bytes
#undef dynamic_shared
#undef end
#undef entry
#undef event
#undef expected
#undef f
#undef file
#undef first
#undef for_debugger
#undef from
#undef function
#undef gangs
#undef given
#undef gpu_entry
#undef grid
#undef high
#undef hook
#undef i
#undef idx
#undef image
#undef index
#undef indices
#undef info
#undef integer
#undef is_bool
#undef is_pass
#undef is_signed
#undef kernel
#undef kind
#undef l
#undef lanes
#undef late
#undef late_site
#undef layout
#undef left
#undef length
#undef level
#undef line
#undef list
#undef ll
#undef loaded
#undef low
#undef mask
#undef max
#undef max_block
#undef max_block_threads
#undef max_grid
#undef max_shared_bytes
#undef max_threads
#undef memory
#undef memory_bytes
#undef message
#undef milliseconds
#undef min
#undef module
#undef multiprocessors
#undef mutex_atomics
#undef name
#undef next
#undef no_warp_reason
#undef noinline
#undef noplt
#undef noreturn
#undef nothrow
#undef now
#undef number
#undef offset
#undef old
#undef op
#undef operand
#undef options
#undef ordered
#undef other
#undef others
#undef param_count
#undef params
#undef part
#undef parts
#undef passes
#undef path
#undef predicate
#undef pun
#undef rank
#undef reach
#undef record
#undef report
#undef rest
#undef right
#undef room
#undef row_bytes
#undef rows
#undef run
#undef seen
#undef share
#undef shared_bytes
#undef shared_limit
#undef shared_per_thread
#undef site
#undef sites
#undef size
#undef source
#undef src
#undef src_pitch
#undef stack_bytes
#undef start
#undef state
#undef static_shared
#undef static_shared_bytes
#undef status
#undef stream
#undef sum
#undef text
#undef thread
#undef threads
#undef tls_model
#undef to
#undef top
#undef total
#undef truth
#undef twins
#undef type
#undef u
#undef ul
#undef ull
#undef unused
#undef user
#undef value
#undef w
#undef waiting
#undef warp
#undef warp_count
#undef warp_size
#undef whole
#undef width
#undef word
#undef words
#undef workspace
#undef x
#undef y
#undef z

#endif
