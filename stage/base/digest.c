#include "base/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static Digest digest_of(XXH128_hash_t hash) {
    return (Digest){hash.low64, hash.high64};
}

void digest_add(Digest *digest, Slice item) {
    Digest both[] = {*digest, digest_of(XXH3_128bits(item.data, item.size))};
    *digest = digest_of(XXH3_128bits(both, sizeof both));
}

Hasher *hasher_new(void) {
    XXH3_state_t *state = XXH3_createState();
    if (state)
        XXH3_128bits_reset(state);
    return (Hasher *)state;
}

void hasher_free(Hasher *hasher) {
    XXH3_freeState((XXH3_state_t *)hasher);
}

void hasher_add(Hasher *hasher, Slice bytes) {
    XXH3_128bits_update((XXH3_state_t *)hasher, bytes.data, bytes.size);
}

Digest hasher_finish(Hasher *hasher) {
    Digest digest = digest_of(XXH3_128bits_digest((XXH3_state_t *)hasher));
    XXH3_128bits_reset((XXH3_state_t *)hasher);
    return digest;
}
