#include "enrich/write/page_charset.h"

#include "base/text.h"
#include "document/encoding/prescan.h"

static bool check_ascii(const LostCharset *lost, Slice text, Error *error) {
    for (size_t i = 0; lost->is_lost && i < text.size; i++)
        if ((unsigned char)text.data[i] >= 0x80)
            return FAIL_DOCUMENT(error, lost->place,
                                 "removing this record would take away the <meta> that declares "
                                 "the page's encoding, and so change how its text reads; leave "
                                 "that element out of recordElement");
    return true;
}

static bool is_meta_outranked(const Transcoder *transcoder, Slice page) {
    const char *charset = transcoder->window->document->charset;
    return transcoder->forced || slice_starts(page, BYTE_ORDER_MARK) ||
           (charset && web_encoding_of_label(slice_of(charset)));
}

/* The offset of the removal that has the page's first declaration, if what stays declares another
 * encoding or none; or else SIZE_MAX. */
static size_t find_loss(const Window *window, const EditList *list) {
    const WebEncoding *removed = NULL, *kept = NULL;
    size_t copied = 0, offset = SIZE_MAX;
    FOR_EACH (edit, list->edits) {
        if (edit->removed == 0 || edit->offset < copied || *window_at(window, edit->offset) != '<')
            continue;
        if ((kept = prescan_page(window_between(window, copied, edit->offset))))
            break;
        copied = edit->offset + edit->removed;
        if (!removed && (removed = prescan_page(window_between(window, edit->offset, copied))))
            offset = edit->offset;
    }
    if (removed && !kept)
        kept = prescan_page(window_between(window, copied, window_end(window)));
    return removed == kept ? SIZE_MAX : offset;
}

bool page_charset_check_removals(LostCharset *lost, const Transcoder *transcoder,
                                 const EditList *list) {
    Window *window = transcoder->window;
    Slice page = window_between(window, 0, window_end(window));
    size_t offset = is_meta_outranked(transcoder, page) ? SIZE_MAX : find_loss(window, list);
    if (offset == SIZE_MAX)
        return true;
    *lost = (LostCharset){true, window_place(window, offset)};
    return check_ascii(lost, page, window->document->error);
}

bool page_charset_check_text(const LostCharset *lost, const EditList *list, Error *error) {
    return check_ascii(lost, buffer_slice(&list->text), error);
}
