#include "io/gzip_encoder.h"

#include "base/thread.h"
#include "io/deflate_piece.h"

#include <libdeflate.h>
#include <pthread.h>
#include <stdlib.h>

/* Each thread costs about 1.5 MB, and more than these would wait for text. */
enum { MAX_THREADS = 8, SPARE_PIECES = 4 };

/* No name and no time; the system is Unix. */
#define GZIP_HEADER "\x1F\x8B\x08\0\0\0\0\0\0\x03"

typedef struct {
    Buffer text, packed;
    bool is_last;
    bool is_packed; /* under the mutex */
} Piece;

typedef struct {
    Piece ring[MAX_THREADS + SPARE_PIECES];
    size_t ring_size;
    /* How many pieces have been filled, taken by a thread, and given to the caller. */
    size_t filled, taken, given;
    size_t given_bytes; /* of the next piece */
    uint32_t crc;       /* of the member's text so far */
    size_t size;        /* of that text */
    bool is_ending;     /* the member's last piece is filled */
    Deflater deflater;  /* the caller's */

    pthread_mutex_t mutex; /* guards `filled`, `taken` and `is_closing` */
    pthread_cond_t has_text, has_packed;
    pthread_t helpers[MAX_THREADS - 1];
    size_t helper_count, max_helpers;
    bool is_closing;
} GzipEncoder;

static Piece *piece_at(GzipEncoder *encoder, size_t number) {
    return &encoder->ring[number % encoder->ring_size];
}

/* ---- Packing, on any thread ---- */

/* The mutex is held before and after. */
static void pack_next(GzipEncoder *encoder, Deflater *deflater) {
    Piece *piece = piece_at(encoder, encoder->taken++);
    pthread_mutex_unlock(&encoder->mutex);
    if (!deflate_piece(deflater, &piece->text, piece->is_last, &piece->packed))
        piece->packed.failed = true;
    pthread_mutex_lock(&encoder->mutex);
    piece->is_packed = true;
    pthread_cond_signal(&encoder->has_packed);
}

static void *help(void *state) {
    GzipEncoder *encoder = state;
    Deflater deflater = {0};
    pthread_mutex_lock(&encoder->mutex);
    while (!encoder->is_closing) {
        if (encoder->taken < encoder->filled)
            pack_next(encoder, &deflater);
        else
            pthread_cond_wait(&encoder->has_text, &encoder->mutex);
    }
    pthread_mutex_unlock(&encoder->mutex);
    deflater_free(&deflater);
    return NULL;
}

/* ---- The caller's side ---- */

/* If a helper cannot start, the threads that did start do all the work. */
static void submit(GzipEncoder *encoder) {
    pthread_mutex_lock(&encoder->mutex);
    encoder->filled++;
    pthread_cond_signal(&encoder->has_text);
    pthread_mutex_unlock(&encoder->mutex);
    if (!encoder->is_ending && encoder->helper_count < encoder->max_helpers &&
        thread_start(&encoder->helpers[encoder->helper_count], help, encoder))
        encoder->helper_count++;
}

/* False if memory ran out. */
static bool take_text(GzipEncoder *encoder, CoderStep *step) {
    Piece *piece = piece_at(encoder, encoder->filled);
    Slice text = slice_head(step->input, GZIP_PIECE_SIZE - piece->text.size);
    step->input = slice_from(step->input, text.size);
    if (encoder->size == 0)
        buffer_add(&piece->packed, SLICE(GZIP_HEADER));
    buffer_add(&piece->text, text);
    if (piece->text.failed)
        return false;
    encoder->crc = libdeflate_crc32(encoder->crc, text.data, text.size);
    encoder->size += text.size;
    /* A full piece is never the last, since the caller may not know yet that the text ends. */
    bool is_full = piece->text.size == GZIP_PIECE_SIZE;
    piece->is_last = encoder->is_ending = step->is_last && !is_full;
    if (is_full || piece->is_last)
        submit(encoder);
    return true;
}

/* Whether the next piece to give is packed. If it `must` be, the caller packs until it is. */
static bool next_is_packed(GzipEncoder *encoder, bool must) {
    const Piece *piece = piece_at(encoder, encoder->given);
    pthread_mutex_lock(&encoder->mutex);
    while (must && !piece->is_packed) {
        if (encoder->taken < encoder->filled)
            pack_next(encoder, &encoder->deflater);
        else
            pthread_cond_wait(&encoder->has_packed, &encoder->mutex);
    }
    bool is_packed = piece->is_packed;
    pthread_mutex_unlock(&encoder->mutex);
    return is_packed;
}

static void add_little_endian(Buffer *out, uint32_t number) {
    for (int shift = 0; shift < 32; shift += 8)
        buffer_add_byte(out, (char)(number >> shift));
}

/* Gives as much of the next piece as fits. `step` must have room. */
static CoderStatus give_packed(GzipEncoder *encoder, CoderStep *step) {
    Piece *piece = piece_at(encoder, encoder->given);
    if (piece->is_last && encoder->given_bytes == 0) {
        add_little_endian(&piece->packed, encoder->crc);
        add_little_endian(&piece->packed, (uint32_t)encoder->size);
    }
    if (piece->packed.failed)
        return CODER_NO_MEMORY;
    Slice bytes = slice_head(slice_from(buffer_slice(&piece->packed), encoder->given_bytes),
                             step->room - step->made);
    memcpy(step->output + step->made, bytes.data, bytes.size);
    step->made += bytes.size;
    encoder->given_bytes += bytes.size;
    if (encoder->given_bytes < piece->packed.size)
        return CODER_GOING;
    encoder->given++;
    encoder->given_bytes = piece->text.size = piece->packed.size = 0;
    piece->is_packed = false;
    if (!piece->is_last)
        return CODER_GOING;
    encoder->size = encoder->crc = 0;
    encoder->is_ending = false;
    return CODER_ENDED;
}

CoderStatus gzip_encoder_run(void *state, CoderStep *step) {
    GzipEncoder *encoder = state;
    CoderStatus status = CODER_GOING;
    for (step->made = 0; status == CODER_GOING && step->made < step->room;) {
        size_t waiting = encoder->filled - encoder->given;
        if (waiting && next_is_packed(encoder, encoder->is_ending || waiting == encoder->ring_size))
            status = give_packed(encoder, step);
        else if (step->input.size == 0 && !step->is_last)
            break;
        else if (!take_text(encoder, step))
            status = CODER_NO_MEMORY;
    }
    return status;
}

void *gzip_encoder_open(void) {
    GzipEncoder *encoder = malloc(sizeof *encoder);
    if (encoder)
        *encoder = (GzipEncoder){.ring_size = 1,
                                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .has_text = PTHREAD_COND_INITIALIZER,
                                 .has_packed = PTHREAD_COND_INITIALIZER};
    return encoder;
}

void gzip_encoder_set_threads(void *state, size_t threads) {
    GzipEncoder *encoder = state;
    threads = smaller(threads, MAX_THREADS);
    encoder->max_helpers = threads > 1 ? threads - 1 : 0;
    encoder->ring_size = threads > 1 ? threads + SPARE_PIECES : 1;
}

void gzip_encoder_close(void *state) {
    GzipEncoder *encoder = state;
    pthread_mutex_lock(&encoder->mutex);
    encoder->is_closing = true;
    pthread_cond_broadcast(&encoder->has_text);
    pthread_mutex_unlock(&encoder->mutex);
    for (size_t i = 0; i < encoder->helper_count; i++)
        pthread_join(encoder->helpers[i], NULL);
    for (size_t i = 0; i < encoder->ring_size; i++) {
        buffer_free(&encoder->ring[i].text);
        buffer_free(&encoder->ring[i].packed);
    }
    deflater_free(&encoder->deflater);
    free(encoder);
}
