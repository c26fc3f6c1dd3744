/* Holds the gzip coders against zlib. */
#include "base/buffer.h"
#include "io/compression.h"
#include "io/gzip_encoder.h"

#include <criterion/criterion.h>
#include <stdint.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_FORMAT = MAX_WBITS + 16, MAX_ROOM = 1 << 17 };

static size_t pick(uint32_t *seed, size_t count) {
    *seed = *seed * 1664525U + 1013904223U;
    return (*seed >> 8) % count;
}

/* Stretches of words, noise and zeros, so that every kind of block occurs. */
static Buffer make_text(uint32_t *seed, size_t size) {
    static const char *const words[] = {"<k>", "</k>\n", "harbour ", "7", "Größe", " a='b'"};
    Buffer text = {0};
    while (text.size < size) {
        size_t kind = pick(seed, 4), end = text.size + 1 + pick(seed, size / 2 + 1);
        while (text.size < end)
            if (kind < 2)
                buffer_add_text(&text, words[pick(seed, COUNT_OF(words))]);
            else
                buffer_add_byte(&text, (char)(kind == 2 ? pick(seed, 256) : 0));
    }
    text.size = size;
    return text;
}

/* Runs `coder` on one member, in steps of up to `most` bytes, and takes what it used off `rest`. */
static CoderStatus run(const Coder *coder, void *state, Slice *rest, size_t most, uint32_t *seed,
                       Buffer *out) {
    for (;;) {
        size_t room = 1 + pick(seed, smaller(most, MAX_ROOM));
        CoderStep step = {.input = slice_head(*rest, 1 + pick(seed, most)),
                          .output = buffer_room(out, room),
                          .room = room};
        size_t offered = step.input.size;
        step.is_last = rest->size == 0 || (offered == rest->size && most % 2);
        CoderStatus status = coder->run(state, &step);
        *rest = slice_from(*rest, offered - step.input.size);
        out->size += step.made;
        if (status != CODER_GOING || (offered == 0 && step.made < room))
            return status;
    }
}

/* Reads only the first member, as some readers do. */
static CoderStatus unpack_with_zlib(Slice *rest, Buffer *out) {
    z_stream stream = {.next_in = (const Bytef *)rest->data, .avail_in = (uInt)rest->size};
    cr_assert_eq(inflateInit2(&stream, GZIP_FORMAT), Z_OK);
    int status = Z_OK;
    for (; status == Z_OK; out->size += MAX_ROOM - stream.avail_out) {
        stream.next_out = (Bytef *)buffer_room(out, stream.avail_out = MAX_ROOM);
        status = inflate(&stream, Z_NO_FLUSH);
    }
    *rest = slice_from(*rest, rest->size - stream.avail_in);
    inflateEnd(&stream);
    if (status == Z_STREAM_END)
        return CODER_ENDED;
    return status == Z_BUF_ERROR ? CODER_GOING : CODER_DAMAGED;
}

static Buffer pack_with_zlib(Slice text, uint32_t *seed) {
    Bytef field[] = "a field";
    gz_header header = {.extra = pick(seed, 2) ? field : NULL,
                        .extra_len = sizeof field,
                        .name = pick(seed, 2) ? field : NULL,
                        .comment = pick(seed, 2) ? field : NULL,
                        .hcrc = (int)pick(seed, 2)};
    Buffer packed = {0};
    z_stream stream = {.next_in = (const Bytef *)text.data, .avail_in = (uInt)text.size};
    deflateInit2(&stream, (int)pick(seed, 7), Z_DEFLATED, GZIP_FORMAT, 1 + (int)pick(seed, 9),
                 (int)pick(seed, Z_FIXED + 1));
    deflateSetHeader(&stream, &header);
    stream.avail_out = (uInt)(2 * text.size + 200);
    stream.next_out = (Bytef *)buffer_room(&packed, stream.avail_out);
    cr_assert_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    packed.size = stream.total_out;
    deflateEnd(&stream);
    return packed;
}

/* The two may notice damage at different bytes, but never accept different files. */
static void expect_to_read_as_zlib(Slice packed, uint32_t seed) {
    const Coder *decoder = &compression_of_name("a.gz")->decoder;
    Buffer found = {0}, wanted = {0};
    Slice rest = packed, wanted_rest = packed;
    uint32_t random = seed;
    void *state = decoder->open();
    CoderStatus status =
        run(decoder, state, &rest, (size_t)1 << pick(&random, 20), &random, &found);
    decoder->close(state);
    CoderStatus wanted_status = unpack_with_zlib(&wanted_rest, &wanted);
    cr_assert_eq(status == CODER_ENDED, wanted_status == CODER_ENDED, "seed %u", seed);
    cr_assert(status != CODER_ENDED || (rest.size == wanted_rest.size && found.size == wanted.size),
              "seed %u", seed);
    size_t common = smaller(found.size, wanted.size);
    cr_assert(slice_equal(buffer_part(&found, 0, common), buffer_part(&wanted, 0, common)),
              "seed %u", seed);
    cr_assert(wanted_status != CODER_DAMAGED || found.size + 2 >= wanted.size, "seed %u", seed);
    buffer_free(&found);
    buffer_free(&wanted);
}

Test(gzip, whole_and_damaged_members_read_as_in_zlib) {
    for (uint32_t seed = 0; seed < 1500; seed++) {
        uint32_t random = seed * 2654435761U;
        Buffer text = make_text(&random, pick(&random, seed % 50 ? 3000 : 300000));
        Buffer packed = pack_with_zlib(buffer_slice(&text), &random);
        size_t size = packed.size;
        buffer_add_text(&packed, "and what follows it");
        expect_to_read_as_zlib(buffer_slice(&packed), seed);
        size_t places[] = {pick(&random, size), pick(&random, 20), size - 1 - pick(&random, 8)};
        for (size_t i = 0; i < COUNT_OF(places); i++) {
            uint8_t *byte = (uint8_t *)packed.data + places[i], old = *byte;
            *byte ^= (uint8_t)(1U << pick(&random, 8));
            expect_to_read_as_zlib(buffer_slice(&packed), seed);
            *byte = old;
        }
        buffer_free(&packed);
        buffer_free(&text);
    }
}

Test(gzip, a_member_that_is_cut_anywhere_is_not_called_damaged) {
    const Coder *decoder = &compression_of_name("a.gz")->decoder;
    for (uint32_t seed = 0; seed < 40; seed++) {
        uint32_t random = seed * 2654435761U;
        Buffer text = make_text(&random, 600), found = {0};
        Buffer packed = pack_with_zlib(buffer_slice(&text), &random);
        for (size_t size = 0; size < packed.size; size++) {
            Slice rest = buffer_part(&packed, 0, size);
            void *state = decoder->open();
            found.size = 0;
            cr_assert_eq(run(decoder, state, &rest, 1000, &random, &found), CODER_GOING);
            cr_assert(slice_starts(buffer_slice(&text), buffer_slice(&found)));
            decoder->close(state);
        }
        buffer_free(&found);
        buffer_free(&packed);
        buffer_free(&text);
    }
}

Test(gzip, the_output_is_one_member_that_depends_only_on_the_text) {
    const Compression *gzip = compression_of_name("a.gz");
    const size_t piece = GZIP_PIECE_SIZE;
    const size_t sizes[] = {0, 1, piece - 1, piece, piece + 1, 2 * piece, 20 * piece + 77};
    void *alone = gzip->encoder.open(), *shared = gzip->encoder.open();
    gzip->set_threads(shared, 3);
    for (uint32_t seed = 0; seed < 24; seed++) {
        uint32_t random = seed * 2654435761U;
        Buffer text = make_text(&random, seed < COUNT_OF(sizes) ? sizes[seed] : piece + seed);
        Buffer first = {0}, second = {0}, unpacked = {0};
        Slice rest = buffer_slice(&text);
        cr_assert_eq(run(&gzip->encoder, alone, &rest, 8 * piece + 1, &random, &first),
                     CODER_ENDED);
        rest = buffer_slice(&text);
        cr_assert_eq(run(&gzip->encoder, shared, &rest, 4000, &random, &second), CODER_ENDED);
        cr_assert(slice_equal(buffer_slice(&first), buffer_slice(&second)), "seed %u", seed);
        rest = buffer_slice(&first);
        cr_assert_eq(unpack_with_zlib(&rest, &unpacked), CODER_ENDED, "seed %u", seed);
        cr_assert(rest.size == 0 && slice_equal(buffer_slice(&unpacked), buffer_slice(&text)));
        buffer_free(&unpacked);
        buffer_free(&second);
        buffer_free(&first);
        buffer_free(&text);
    }
    gzip->encoder.close(alone);
    gzip->encoder.close(shared);
}
