/* Modules on the emulator. emu.sh chooses the engine and the cache. */
#include "../conformance/support.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEADER "#include <gpushim/kernel.h>\n"

enum { THREADS = 64 };

static const gpushim_source mirror = {
    .text = HEADER "GPUSHIM_CONSTANT(int, bias, [1]);\n"
                   "GPUSHIM_TABLE(int, signs, [2]) = {1, -1};\n"
                   "GPUSHIM_BOUNDED_KERNEL((64), mirror, (int *, out), (short, scale))\n"
                   "{\n"
                   "    GPUSHIM_SHARED(int, tile, [64]);\n"
                   "    unsigned t = gpushim_thread_idx().x;\n"
                   "    tile[t] = (int)t * scale;\n"
                   "    gpushim_sync_threads();\n"
                   "    out[t] = tile[63 - t] * signs[t % 2] + gpushim_constant(bias)[0];\n"
                   "}\n"};

static gpushim_module *compile(const gpushim_source *source)
{
    gpushim_module *module = gpushim_module_compile(device, source);
    TRY(made(module));
    return module;
}

static gpushim_kernel *kernel_in(gpushim_module *module, const char *name)
{
    gpushim_kernel *kernel = gpushim_module_kernel(module, name);
    TRY(made(kernel));
    return kernel;
}

static int *start_mirror(gpushim_module *module)
{
    int *out = managed(THREADS * sizeof *out);
    TRY(gpushim_launch_array(kernel_in(module, "mirror"), stream, BLOCKS(1, THREADS),
                             (const void *[]){&out, &(short){3}}, 2));
    return out;
}

static void expect_mirrored(const int *out, int bias)
{
    EXPECT_EACH(t, THREADS, out[t], (63 - (int)t) * (t % 2 ? -3 : 3) + bias);
}

static void expect_mirror_works(gpushim_module *module, int bias)
{
    int *out = start_mirror(module);
    TRY(gpushim_sync(stream));
    expect_mirrored(out, bias);
}

static int answer_of(gpushim_module *module)
{
    int *out = managed(sizeof *out);
    TRY(gpushim_launch_array(kernel_in(module, "answer"), stream, BLOCKS(1, 1),
                             (const void *[]){&out}, 1));
    TRY(gpushim_sync(stream));
    return *out;
}

static int open_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    ck_assert(folder && closedir(folder) == 0);
    return count;
}

START_TEST(a_kernel_runs_and_is_described)
{
    gpushim_module *module = compile(&mirror);
    ck_assert_str_eq(gpushim_compile_log(), "");
    expect_mirror_works(module, 0);

    gpushim_kernel *kernel = kernel_in(module, "mirror");
    ck_assert_ptr_eq(kernel_in(module, "gpushim_kernel_mirror"), kernel);
    gpushim_param_info params[2];
    size_t count;
    TRY(gpushim_list_params(kernel, params, 2, &count));
    ck_assert_uint_eq(count, 2);
    ck_assert_str_eq(params[1].name, "scale");
    ck_assert_uint_eq(params[1].size, sizeof(short));
    REFUSED(made(gpushim_find_kernel("mirror")), "mirror");
}
END_TEST

START_TEST(twins_share_nothing)
{
    gpushim_module *first = compile(&mirror), *second = compile(&mirror);
    TRY(gpushim_set_constant(kernel_in(first, "mirror"), stream, "bias", 0, &(int){1000}, 4));
    expect_mirror_works(first, 1000);
    expect_mirror_works(second, 0);
    TRY(gpushim_module_unload(first));
    expect_mirror_works(second, 0);
    expect_mirror_works(compile(&mirror), 0);
}
END_TEST

START_TEST(unloading_waits_and_leaves_nothing)
{
    int descriptors = open_descriptors();
    gpushim_module *module = compile(&mirror), *other = compile(&mirror);
    int *out = start_mirror(module);
    TRY(gpushim_module_unload(module));
    expect_mirrored(out, 0);
    REFUSED(gpushim_module_unload(module), "not a live module");

    start_mirror(other);
    TRY(gpushim_close(device));
    device = NULL;
    REFUSED(made(gpushim_module_kernel(other, "mirror")), "not a live module");
    ck_assert_int_eq(open_descriptors(), descriptors);
}
END_TEST

/* The program exports this, and the module below has its own. */
int namesake(void);
int namesake(void)
{
    return -1;
}

START_TEST(a_module_that_stays_mapped_is_not_taken_for_the_next)
{
    gpushim_source source = {.text = HEADER
                             "GPUSHIM_KERNEL(answer, (int *, out)) { *out = 1; }\n"
                             "#if GPUSHIM_HOST\n"
                             "#define __USE_GNU\n"
                             "#include <dlfcn.h>\n"
                             "int namesake(void) { return 0; }\n"
                             "__attribute__((constructor)) static void pin(void)\n"
                             "{\n"
                             "    Dl_info info;\n"
                             "    if (namesake() != 0 || !dladdr((void *)pin, &info) ||\n"
                             "        !dlopen(info.dli_fname, RTLD_NOW))\n"
                             "        __builtin_trap();\n"
                             "}\n"
                             "#endif\n"};
    TRY(gpushim_module_unload(compile(&source)));
    expect_mirror_works(compile(&mirror), 0);
}
END_TEST

START_TEST(defines_are_text_and_the_source_may_come_from_any_editor)
{
    gpushim_source source = {
        .text = "\xef\xbb\xbf#include <gpushim/kernel.h>\r\n"
                "GPUSHIM_KERNEL(answer, (T *, out)) { *out = TWICE(FLAG) + sizeof TEXT EMPTY; }",
        .defines = (const char *[]){"T=int", "FLAG\r\n", "TWICE(x)=(200 * x)",
                                    "EMPTY=", "TEXT=\"a, 'b'=$c; `d`\"", NULL}};
    ck_assert_int_eq(answer_of(compile(&source)), 200 + sizeof "a, 'b'=$c; `d`");
}
END_TEST

static void *read_log(void *length)
{
    *(size_t *)length = strlen(gpushim_compile_log());
    return NULL;
}

START_TEST(an_error_has_its_place_and_the_log_is_the_threads)
{
    gpushim_source source = {
        .text = HEADER "GPUSHIM_KERNEL(k, (int *, p))\n{\n    *p = first;\n    *p = second;\n}\n",
        .name = "my \"rule\"\\1.c",
        .defines = (const char *[]){"A", "B=2", NULL}};
    FAILS(made(gpushim_module_compile(device, &source)), GPUSHIM_ERR_COMPILE,
          "my \"rule\"\\1.c:4:", "first");
    ck_assert(mentions(gpushim_compile_log(), "1.c:5:"));

    pthread_t thread;
    size_t length = 1;
    ck_assert(pthread_create(&thread, NULL, read_log, &length) == 0 && !pthread_join(thread, NULL));
    ck_assert_uint_eq(length, 0);
    expect_mirror_works(compile(&mirror), 0);
    ck_assert_str_eq(gpushim_compile_log(), "");
}
END_TEST

START_TEST(a_missing_function_is_an_error)
{
    gpushim_source source = {.text = "int nowhere(void);\nint f(void) { return nowhere(); }"};
    FAILS(made(gpushim_module_compile(device, &source)), GPUSHIM_ERR_COMPILE, "nowhere");
}
END_TEST

START_TEST(a_fault_has_its_place)
{
    gpushim_module *module = compile(&(gpushim_source){
        .text = HEADER "GPUSHIM_KERNEL(fail)\n{\n    gpushim_trap();\n}\n", .name = "fail.c"});
    silence_log();
    TRY(gpushim_launch_array(kernel_in(module, "fail"), stream, BLOCKS(1, 1), NULL, 0));
    FAILS(gpushim_module_unload(module), GPUSHIM_ERR_FAULT, "fail.c:4");
    FAILS(made(gpushim_module_compile(device, &mirror)), GPUSHIM_ERR_FAULT, "fail.c:4");
    FAILS(gpushim_close(device), GPUSHIM_ERR_FAULT, "fail.c:4");
    device = NULL;
    REFUSED(gpushim_module_unload(module), "not a live module");
}
END_TEST

static void *compile_mirror(void *unused)
{
    (void)unused;
    return gpushim_module_compile(device, &mirror);
}

START_TEST(threads_compile_at_once)
{
    pthread_t threads[4];
    for (unsigned i = 0; i < COUNT(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, compile_mirror, NULL), 0);
    for (unsigned i = 0; i < COUNT(threads); i++) {
        void *module;
        ck_assert_int_eq(pthread_join(threads[i], &module), 0);
        expect_mirror_works(module, 0);
    }
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    REFUSED(made(gpushim_module_compile(NULL, &mirror)), "device");
    REFUSED(made(gpushim_module_compile(device, NULL)), "source is NULL");
    REFUSED(made(gpushim_module_compile(device, &(gpushim_source){0})), "text is NULL");
    static const char *const defines[] = {"", "=1", "1A", "-DA", "A B", "A=1\n#error"};
    for (unsigned i = 0; i < COUNT(defines); i++) {
        gpushim_source source = {.text = "", .defines = (const char *[]){defines[i], NULL}};
        REFUSED(made(gpushim_module_compile(device, &source)), "NAME=VALUE");
    }
    REFUSED(made(gpushim_module_load(device, NULL, 1)), "NULL");
    REFUSED(made(gpushim_module_load(device, "", 0)), "empty");
    FAILS(made(gpushim_module_load(device, ".version 8.0", 12)), GPUSHIM_ERR_NO_CODE, "emulator");

    gpushim_module *module = compile(&mirror);
    REFUSED(made(gpushim_module_kernel(module, NULL)), "NULL");
    REFUSED(made(gpushim_module_kernel(module, "mirro")), "'mirro'");
    REFUSED(made(gpushim_module_kernel((gpushim_module *)device, "mirror")), "not a live module");
    REFUSED(gpushim_module_unload(NULL), "NULL");
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("modules");
    TCase *tcase = add_case(suite, "emu");
    tcase_add_checked_fixture(tcase, open_device, close_device);
    tcase_add_test(tcase, a_kernel_runs_and_is_described);
    tcase_add_test(tcase, twins_share_nothing);
    tcase_add_test(tcase, unloading_waits_and_leaves_nothing);
    tcase_add_test(tcase, a_module_that_stays_mapped_is_not_taken_for_the_next);
    tcase_add_test(tcase, defines_are_text_and_the_source_may_come_from_any_editor);
    tcase_add_test(tcase, an_error_has_its_place_and_the_log_is_the_threads);
    tcase_add_test(tcase, a_missing_function_is_an_error);
    tcase_add_test(tcase, a_fault_has_its_place);
    tcase_add_test(tcase, threads_compile_at_once);
    tcase_add_test(tcase, bad_arguments_are_refused);
    return run_suite(suite) ? EXIT_SUCCESS : EXIT_FAILURE;
}
