/* What a running kernel calls: printf and the heap. */
#include "module.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int count_arguments(const char *format)
{
    int count = 0;
    while ((format = strchr(format, '%'))) {
        size_t options = strspn(++format, "#0- +'.*123456789hlzjt");
        for (; options > 0; options--)
            count += *format++ == '*';
        if (*format)
            count += *format++ != '%';
    }
    return count;
}

/* It shares the host's buffer, so output is in order and none is lost. As in CUDA, it returns the
 * number of arguments. */
__attribute__((format(printf, 1, 2))) int gpushim__cuda_printf(const char *format, ...)
{
    if (!format)
        return -1;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    return count_arguments(format);
}

int gpushim__cuda_is_cooperative(void)
{
    return gpushim__is_cooperative();
}

/* ---- Each device's heap, which runs out where a GPU's would ---------------------------------- */

struct heap {
    LIST_HEAD(, piece) pieces;
    size_t used, room;
    bool is_sized; /* else its room is the default */
};

struct piece {
    LIST_ENTRY(piece) link;
    struct heap *heap;
    size_t bytes;
    _Alignas(16) char memory[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the heaps */
static struct heap heaps[MOST_DEVICES];

static struct heap *running_heap(void)
{
    return &heaps[gpushim__self->block->__device];
}

static bool reserve(struct heap *heap, size_t bytes)
{
    pthread_mutex_lock(&lock);
    size_t room = heap->is_sized ? heap->room : DEFAULT_HEAP_BYTES;
    bool fits = heap->used <= room && bytes <= room - heap->used && bytes < PTRDIFF_MAX / 2;
    heap->used += fits ? bytes : 0;
    pthread_mutex_unlock(&lock);
    return fits;
}

static void refund(struct heap *heap, size_t bytes)
{
    pthread_mutex_lock(&lock);
    heap->used -= bytes;
    pthread_mutex_unlock(&lock);
}

/* Its place within a sector is fixed, so that the profiler counts the same in every run. */
static void *new_piece(struct heap *heap, size_t bytes)
{
    enum { SECTOR_BYTES = 32 };
    struct piece *piece;
    if (posix_memalign((void **)&piece, SECTOR_BYTES, sizeof *piece + bytes) != 0)
        return NULL;
    piece->heap = heap;
    piece->bytes = bytes;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&heap->pieces, piece, link);
    pthread_mutex_unlock(&lock);
    return piece->memory;
}

static void free_piece(void *pointer)
{
    struct piece *piece = (struct piece *)((char *)pointer - offsetof(struct piece, memory));
    pthread_mutex_lock(&lock);
    LIST_REMOVE(piece, link);
    piece->heap->used -= piece->bytes;
    pthread_mutex_unlock(&lock);
    free(piece);
}

void *gpushim__cuda_malloc(size_t bytes)
{
    struct heap *heap = running_heap();
    if (!reserve(heap, bytes))
        return NULL;
    void *memory = gpushim__has_heap() ? gpushim__heap_alloc(bytes) : new_piece(heap, bytes);
    if (!memory)
        refund(heap, bytes);
    return memory;
}

/* The checker frees only what is of the kernel's own device. */
void gpushim__cuda_free(void *pointer)
{
    if (pointer && gpushim__has_heap())
        refund(running_heap(), gpushim__heap_free(pointer));
    else if (pointer)
        free_piece(pointer);
}

void gpushim__rt_size_heap(size_t bytes)
{
    struct heap *heap = &heaps[gpushim__rt_current_index()];
    pthread_mutex_lock(&lock);
    heap->is_sized = true;
    heap->room = bytes;
    pthread_mutex_unlock(&lock);
}

void gpushim__rt_reset_heap(void)
{
    struct heap *heap = &heaps[gpushim__rt_current_index()];
    pthread_mutex_lock(&lock);
    for (struct piece *piece = LIST_FIRST(&heap->pieces), *next; piece; piece = next) {
        next = LIST_NEXT(piece, link);
        free(piece);
    }
    *heap = (struct heap){0};
    pthread_mutex_unlock(&lock);
}
