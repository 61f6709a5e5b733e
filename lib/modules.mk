core_sources += lib/module.c lib/module.h
