pkginclude_HEADERS += include/cpuprof/service.h
