/* nvrtc -arch=ARCH INCLUDE_FOLDER FILE [--math-h]: compiles the file to machine code with NVRTC,
 * and fails on any diagnostic. The option supplies an empty <math.h>. */
#include <stdio.h>
#include <stdlib.h>

#if __has_include(<nvrtc.h>)
#include <nvrtc.h>

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    char source[4096];
    snprintf(source, sizeof source, "#include \"%s\"\n", argv[3]);
    const char *options[] = {argv[1], "-I", argv[2]};

    nvrtcProgram program;
    size_t log_bytes = 0, code_bytes = 0;
    const char *headers[] = {""}, *names[] = {"math.h"};
    if (nvrtcCreateProgram(&program, source, "main.cu", argc > 4, headers, names) != NVRTC_SUCCESS)
        return 2;
    nvrtcResult result = nvrtcCompileProgram(program, 3, options);
    nvrtcGetCUBINSize(program, &code_bytes);
    nvrtcGetProgramLogSize(program, &log_bytes);
    char *log = calloc(1, log_bytes + 1);
    if (log && nvrtcGetProgramLog(program, log) == NVRTC_SUCCESS)
        fputs(log, stderr);
    free(log);
    nvrtcDestroyProgram(&program);
    return result != NVRTC_SUCCESS || code_bytes == 0 || log_bytes > 1;
}
#endif
