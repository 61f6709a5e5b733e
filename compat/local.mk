# The CUDA runtime API. Its headers have CUDA's names, so they keep to a folder of their own.
compatdir = $(includedir)/gpushim/cuda
compat_groupsdir = $(compatdir)/cooperative_groups
compat_detaildir = $(compatdir)/gpushim_cuda
compat_ccclwrapperdir = $(compat_detaildir)/cccl/cuda/__driver

compat_HEADERS = \
    compat/include/cooperative_groups.h \
    compat/include/cuComplex.h \
    compat/include/cuda.h \
    compat/include/cuda_awbarrier.h \
    compat/include/cuda_awbarrier_primitives.h \
    compat/include/cuda_bf16.h \
    compat/include/cuda_fp16.h \
    compat/include/cuda_fp4.h \
    compat/include/cuda_fp6.h \
    compat/include/cuda_fp8.h \
    compat/include/cuda_pipeline.h \
    compat/include/cuda_pipeline_primitives.h \
    compat/include/cuda_profiler_api.h \
    compat/include/cuda_runtime.h \
    compat/include/cuda_runtime_api.h \
    compat/include/driver_types.h \
    compat/include/library_types.h \
    compat/include/math_constants.h \
    compat/include/mma.h \
    compat/include/vector_functions.h \
    compat/include/vector_types.h
compat_groups_HEADERS = \
    compat/include/cooperative_groups/memcpy_async.h \
    compat/include/cooperative_groups/reduce.h \
    compat/include/cooperative_groups/scan.h
compat_detail_HEADERS = \
    compat/include/gpushim_cuda/array_types.h \
    compat/include/gpushim_cuda/atomics.h \
    compat/include/gpushim_cuda/builtins.h \
    compat/include/gpushim_cuda/cccl.h \
    compat/include/gpushim_cuda/cccl_driver.h \
    compat/include/gpushim_cuda/collectives.h \
    compat/include/gpushim_cuda/device.h \
    compat/include/gpushim_cuda/device_calls.h \
    compat/include/gpushim_cuda/device_runtime.h \
    compat/include/gpushim_cuda/directed.h \
    compat/include/gpushim_cuda/directed_arithmetic.h \
    compat/include/gpushim_cuda/error_list.h \
    compat/include/gpushim_cuda/float16.h \
    compat/include/gpushim_cuda/for_ptx.h \
    compat/include/gpushim_cuda/formats.h \
    compat/include/gpushim_cuda/float_bits.h \
    compat/include/gpushim_cuda/fragments.h \
    compat/include/gpushim_cuda/from_device.h \
    compat/include/gpushim_cuda/graph_api.h \
    compat/include/gpushim_cuda/graph_overloads.h \
    compat/include/gpushim_cuda/graph_types.h \
    compat/include/gpushim_cuda/groups.h \
    compat/include/gpushim_cuda/integers.h \
    compat/include/gpushim_cuda/libc.h \
    compat/include/gpushim_cuda/loads.h \
    compat/include/gpushim_cuda/maths.h \
    compat/include/gpushim_cuda/minifloats.h \
    compat/include/gpushim_cuda/missing.h \
    compat/include/gpushim_cuda/module.h \
    compat/include/gpushim_cuda/named_barriers.h \
    compat/include/gpushim_cuda/overloads.h \
    compat/include/gpushim_cuda/properties.h \
    compat/include/gpushim_cuda/qualifiers.h \
    compat/include/gpushim_cuda/refuse.h \
    compat/include/gpushim_cuda/rounding.h \
    compat/include/gpushim_cuda/sampling.h \
    compat/include/gpushim_cuda/simd.h \
    compat/include/gpushim_cuda/spaces.h \
    compat/include/gpushim_cuda/special.h \
    compat/include/gpushim_cuda/texels.h \
    compat/include/gpushim_cuda/texture_object.h \
    compat/include/gpushim_cuda/textures.h \
    compat/include/gpushim_cuda/threads.h \
    compat/include/gpushim_cuda/tiles.h \
    compat/include/gpushim_cuda/unsupported.h
compat_ccclwrapper_HEADERS = compat/include/gpushim_cuda/cccl/cuda/__driver/driver_api.h

lib_LTLIBRARIES += compat/libgpushim-cuda.la
compat_libgpushim_cuda_la_SOURCES = \
    compat/array.c \
    compat/array.h \
    compat/array_copy.c \
    compat/attributes.c \
    compat/attributes.h \
    compat/context.c \
    compat/copy.c \
    compat/device_runtime.c \
    compat/error.c \
    compat/event.c \
    compat/event.h \
    compat/function.c \
    compat/graph/allocation.c \
    compat/graph/capture.c \
    compat/graph/capture.h \
    compat/graph/dot.c \
    compat/graph/edit.c \
    compat/graph/exec.c \
    compat/graph/frontier.c \
    compat/graph/graph.c \
    compat/graph/graph.h \
    compat/graph/hold.c \
    compat/graph/node_work.c \
    compat/graph/params.c \
    compat/graph/typed_calls.c \
    compat/graph/update.c \
    compat/graph/user_object.c \
    compat/kernel_calls.c \
    compat/launch.c \
    compat/managed.c \
    compat/memory.c \
    compat/module.c \
    compat/module.h \
    compat/object.c \
    compat/peers.c \
    compat/per_thread.c \
    compat/pool.c \
    compat/pool.h \
    compat/pool_account.h \
    compat/pool_settings.c \
    compat/preferences.c \
    compat/properties.c \
    compat/resource.c \
    compat/resource.h \
    compat/routine.h \
    compat/runtime.h \
    compat/stream.c \
    compat/stream.h \
    compat/symbol_copy.c \
    compat/texture.c \
    compat/variables.c \
    compat/variables.h \
    compat/work.c \
    compat/work.h
compat_libgpushim_cuda_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/compat/include
compat_libgpushim_cuda_la_LIBADD = -lm

# In a static program, the checker finds the user's line above the frame of the call that it made.
compat_libgpushim_cuda_la_CFLAGS = $(AM_CFLAGS) -fno-optimize-sibling-calls

# Told of libgpushim.la, libtool would link this again to install it, and refuse any prefix but the
# configured one. So only the linker is told, and the library looks for libgpushim beside itself.
# Its calls of its own API are bound here, lest they go to a program's wrappers.
COMPAT_RPATH = '-Wl,-rpath,$$ORIGIN'
compat_libgpushim_cuda_la_LDFLAGS = -version-info $(SOVERSION) -no-undefined \
    -Wl,-z,nodelete -Wl,lib/.libs/libgpushim.so $(COMPAT_RPATH) \
    -Wl,-Bsymbolic-functions -Wl,--version-script=$(srcdir)/compat/gpushim-cuda.sym
EXTRA_compat_libgpushim_cuda_la_DEPENDENCIES = compat/gpushim-cuda.sym lib/libgpushim.la
EXTRA_DIST += compat/gpushim-cuda.sym compat/stand-ins.sh compat/stand-ins.txt

stage.stamp: $(compat_HEADERS) $(compat_groups_HEADERS) $(compat_detail_HEADERS) \
    $(compat_ccclwrapper_HEADERS) compat/stand-ins.sh compat/stand-ins.txt

install-data-hook:
	bash $(srcdir)/compat/stand-ins.sh install '$(DESTDIR)$(compatdir)'

.PHONY: uninstall-stand-ins
uninstall-local: uninstall-stand-ins
uninstall-stand-ins:
	bash $(srcdir)/compat/stand-ins.sh uninstall '$(DESTDIR)$(compatdir)'
