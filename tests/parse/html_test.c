/* Generated tag soup, on which the tag scanner must agree with gumbo and edits must be exact. */
#include "api/stage.h"
#include "document/html/decode.h"
#include "support/generate.h"
#include "support/html_differ.h"
#include "support/job.h"

#include <gumbo.h>

static const char *pick_name(Dice *dice) {
    if (roll(dice, 3))
        return PICK(dice, "a", "a", "A", "k", "b", "p", "div", "li", "img", "br", "span", "table",
                    "tr", "td");
    return PICK(dice, "script", "style", "title", "textarea", "xmp", "iframe", "noscript", "select",
                "option", "optgroup", "template", "col", "caption", "svg", "math", "mi", "desc",
                "foreignObject", "path", "font", "form", "head", "body", "html", "image", "button",
                "pre", "base", "input", "noframes", "x-y", "object", "frameset", "nobr");
}

static const char *pick_text(Dice *dice) {
    if (roll(dice, 2))
        return PICK(dice, "7", "8", "7", " ", "\n", "x");
    return PICK(dice, "&amp;", "&", "&copy", "&copy=7", "&notit;", "&#55;", "&#x37", "&#128;", "&#",
                "&lang;", "\r\n", "\r", "\f", "\xC3\xA9", "\xE9", "\xF0\x9F", "\x02", "<", ">", "'",
                "\"", "=", "/", "-", "]]>");
}

static void add_attribute(Dice *dice, Buffer *out) {
    buffer_add_text(out, PICK(dice, " ", " ", " ", " ", "\n", "/", ""));
    buffer_add_text(out, PICK(dice, "href", "href", "HREF", "x", "x", "y", "X", "=", "color"));
    if (roll(dice, 8) == 0)
        return;
    const char *quote = PICK(dice, "\"", "\"", "'", "");
    buffer_format(out, "%s%s", PICK(dice, "=", "=", "=", " = "), quote);
    for (size_t i = 1 + roll(dice, 3) / 2 * roll(dice, 4); i--;)
        buffer_add_text(out, pick_text(dice));
    buffer_add_text(out, quote);
}

static void add_soup(Dice *dice, size_t depth, Buffer *out) {
    for (size_t i = roll(dice, 5) + (depth == 0); i--;) {
        size_t kind = roll(dice, 10);
        const char *name = pick_name(dice);
        if (kind < 2 || depth > 3) {
            buffer_add_text(out, pick_text(dice));
        } else if (kind == 2) {
            buffer_add_text(out,
                            PICK(dice, "<!--", "-->", "<!-->", "--!>", "<!--x-->", "<?x>", "</>",
                                 "<![CDATA[", "<!doctype html>", "</ ", "</a>", "</p>"));
        } else {
            buffer_format(out, "<%s", name);
            for (size_t n = roll(dice, 4); n--;)
                add_attribute(dice, out);
            buffer_add_text(out, roll(dice, 10) ? ">" : "/>");
            add_soup(dice, depth + 1, out);
            if (roll(dice, 5))
                buffer_format(out, "</%s>", roll(dice, 12) ? name : pick_name(dice));
        }
    }
}

/* Removes what it can from a page that has a fault, so that the report is short. */
static void shrink(Buffer *page, unsigned choice) {
    Buffer shorter = {0};
    for (size_t size = 32; size; size--)
        for (size_t at = 0; at + size <= page->size; at++) {
            shorter.size = 0;
            buffer_add(&shorter, buffer_part(page, 0, at));
            buffer_add(&shorter, slice_from(buffer_slice(page), at + size));
            if (!html_fault(buffer_slice(&shorter), choice))
                continue;
            page->size = 0;
            buffer_add(page, buffer_slice(&shorter));
            at--;
        }
    buffer_free(&shorter);
}

Test(html, soup_is_read_alike_and_edited_exactly) {
    Dice dice = {{1, 6, 0}};
    Buffer page = {0};
    for (unsigned choice = 0; choice < 18000; choice++) {
        page.size = 0;
        add_soup(&dice, 0, &page);
        const char *fault = html_fault(buffer_slice(&page), choice);
        if (fault)
            shrink(&page, choice);
        cr_assert_null(fault, "%s, with choice %u: %s", fault, choice, buffer_text(&page));
    }
    buffer_free(&page);
}

Test(html, the_scanner_takes_what_real_pages_hold) {
    Slice page = SLICE("<!doctype html><title>a<b</title><script><!--<script></script>--></script>"
                       "<svg><title>x</title><path d='M'/><style><![CDATA[a>b]]></style></svg>"
                       "<select><option>1<option>2</select><template><p></template>"
                       "<table><col><tr><td><a href=7>x</table><math><mi>x</mi></math>");
    Job job;
    cr_assert(job_open(&job, (JobSpec){.lookup = TARGET("//a/@href")}));
    job.stage->marker = mark_portably;
    free(xmlenrich_enrich(job.stage, page.data, page.size, NULL, NULL));
    cr_expect_eq(job.stage->totals.scanned, page.size);
    cr_expect_eq(job.stage->lookups->counts.hits, 1);
    job_close(&job);
}

static void expect_as_gumbo_reads(const char *raw) {
    Buffer page = {0}, value = {0}, text = {0};
    buffer_format(&page, "<body x=\"%s\">%s", raw, raw);
    html_decode(&value, slice_of(raw), HTML_IN_VALUE);
    html_decode(&text, slice_of(raw), HTML_IN_CONTENT);
    GumboOutput *output = gumbo_parse(buffer_text(&page));
    const GumboNode *body = output->root->v.element.children.data[1];
    const GumboNode *content = body->v.element.children.data[0];
    cr_expect_str_eq(buffer_text(&value),
                     gumbo_get_attribute(&body->v.element.attributes, "x")->value, "%s", raw);
    cr_expect_str_eq(buffer_text(&text), content->v.text.text, "%s", raw);
    gumbo_destroy_output(&kGumboDefaultOptions, output);
    buffer_free(&page);
    buffer_free(&value);
    buffer_free(&text);
}

Test(html, references_mean_what_they_do_to_gumbo) {
    static const struct {
        const char *name, *text;
    } entities[] = {
#include "document/html_entities.inc"
        {"amp", ""},     {"apos", ""}, {"LT", ""},   {"QUOT", ""}, {"Tab", ""},
        {"NewLine", ""}, {"nvlt", ""}, {"nvgt", ""}, {"nLt", ""},  {"nGt", ""}};
    char raw[256];
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        const char *name = entities[i].name;
        snprintf(raw, sizeof raw, "&%s;&%s &%s=&%sx;", name, name, name, name);
        expect_as_gumbo_reads(raw);
    }
    for (unsigned number = 0; number < 0x120000; number += number < 300 ? 1 : 0x7FF) {
        snprintf(raw, sizeof raw, "&#%u;&#x%X &#X%xz", number, number, number);
        expect_as_gumbo_reads(raw);
    }
}
