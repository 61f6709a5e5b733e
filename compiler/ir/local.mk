EXTRA_LIBRARIES += compiler/ir/libir.a
CLEANFILES += compiler/ir/libir.a
compiler_ir_libir_a_CPPFLAGS = $(AM_CPPFLAGS) $(LLVM_CPPFLAGS)
compiler_ir_libir_a_SOURCES = \
    compiler/ir/basics.c compiler/ir/basics.h \
    compiler/ir/builtin.c compiler/ir/builtin.h \
    compiler/ir/files.c compiler/ir/files.h \
    compiler/ir/ir.c compiler/ir/ir.h \
    compiler/ir/places.c \
    compiler/ir/retarget.c compiler/ir/retarget.h
