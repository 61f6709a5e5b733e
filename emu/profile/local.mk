core_sources += \
    emu/profile/code.c \
    emu/profile/costs.c emu/profile/costs.h \
    emu/profile/counters.c \
    emu/profile/file.c \
    emu/profile/hooks.h emu/profile/profile.h \
    emu/profile/names.c \
    emu/profile/profiler.c \
    emu/profile/records.c \
    emu/profile/sampling.h emu/profile/vectors.h
