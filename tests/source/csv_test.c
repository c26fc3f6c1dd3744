/* Tests that CSV bytes are decoded and split into the right cells, or refused with a message. */
#include "table_case.h"

#include <criterion/criterion.h>

Test(csv, cells) {
    static const Case cases[] = {
        {"plain", IN("a,b\n1,2\n"), "a|b/1|2/"},
        {"no last line end", IN("a,b\n1,\"2\""), "a|b/1|2/"},
        {"header only", IN("a,b"), "a|b/"},
        {"quotes", IN("a,b\n\"1,\"\"x\"\"\",\"\"\n\"\"\"\",2"), "a|b/1,\"x\"|/\"|2/"},
        {"spaces stay", IN(" a , b \n 1\t,  2 x \n3,  \n"), "a|b/ 1\t|  2 x /3|  /"},
        {"spaces around quotes", IN("a,b\n \" 1 \"\t, \"2\" \n"), "a|b/ 1 |2/"},
        {"inches", IN("a,b\n5\" disk , x \"y\" \"\"\n"), "a|b/5\" disk | x \"y\" \"\"/"},
        {"no quote", IN("a,b\n\"1,2\"\n"), "a|b/\"1|2\"/", .quote = ""},
        {"other quote", IN("a,b\n'1,''x',\"\n"), "a|b/1,'x|\"/", .quote = "'"},
        {"LF", IN("a,b\n\n\"1\n\n\",2\n3,4\n"), "a|b/1\n\n|2/3|4/", .lines = "3 6 "},
        {"CRLF", IN("a,b\r\n\r\n\"1\r\n\",2\r\n3,4\r\n"), "a|b/1\r\n|2/3|4/", .lines = "3 5 "},
        {"CR", IN("a,b\r\r\"1\r\",2\r3,4\r"), "a|b/1\r|2/3|4/", .lines = "3 5 "},
        {"blank rows", IN("\n \n,\na,b\n,,,\n\"\", \n1,2\n\n"), "a|b/1|2/", .lines = "7 "},
        {"short rows", IN("a,b,c\n1,2\n3\n"), "a|b|c/1|2|/3||/", "short", 2},
        {"empty extra cells", IN("a,b\n1,2, ,\n"), "a|b/1|2/"},
        {"unlabelled columns", IN("a,,b,,\n1,x,2,,\n"), "a||b||/1|x|2||/"},
        {"at the limit", IN("a,b\n1234,\"12\"\"4\"\n"), "a|b/1234|12\"4/", .cell_limit = 4},
    };
    run_cases(cases, COUNT_OF(cases));
}

Test(csv, separators) {
    static const Case cases[] = {
        {"tab wins", IN("a,b,c\td\n1\t2\n"), "a,b,c|d/1|2/"},
        {"empty tab cells", IN("a\tb\tc\n\t \"2\" \t\n"), "a|b|c/|2|/"},
        {"tab in quotes", IN("\"a\tb\",c\n"), "a\tb|c/"},
        {"most cells", IN("a;b,c;d\n1;2,5;3\n"), "a|b,c|d/1|2,5|3/"},
        {"bar", IN("a|b\n1,5|2\n"), "a|b/1,5|2/"},
        {"commas in quotes", IN("\"a,\n,b\";c\n1;2"), "a,\n,b|c/1|2/", .lines = "3 "},
        {"inches in the header", IN("5\";b;7\"\n"), "5\"|b|7\"/"},
        {"tie", IN("\na,b;c\n"), NULL, "set separator", 2},
        {"configured", IN("a,b;c\n"), "a,b|c/", .separator = ";"},
        {"space", IN("a b c\n\"1 x\"  3\n"), "a|b|c/1 x||3/", .separator = " "},
        {"non-ASCII", IN("a§b\n\"1§\"\"\" § ¢2\n"), "a|b/1§\"| ¢2/", .separator = "§"},
        {"hint", IN("sep=;\r\na,b;c\r\n1;2\r\n"), "a,b|c/1|2/", .lines = "3 "},
        {"quoted hint", IN("\"sep=:\"\na:b\n"), "a|b/"},
        {"skipped hint", IN("sep=:\nx\na:b\n"), "a|b/", .skip_rows = 2},
        {"overruled hint", IN("sep=;\na,b;c\n"), "a|b;c/", .separator = ","},
        {"no hint", IN("sep=ab,c\n"), "sep=ab|c/"},
        {"one column", IN("a:b\n1:2\n"), "a:b/1:2/", .advice = "separator"},
        {"same as quote", IN("a\n"), NULL, "separator and quote", .separator = "\""},
    };
    run_cases(cases, COUNT_OF(cases));
}

Test(csv, headers) {
    static const Case cases[] = {
        {"as Excel saves it",
         IN("\xEF\xBB\xBFTrees;;\r\n;;\r\n\"ID\";Name ;\r\n7;\"Oak; red\"  ;\r\n\r\n8; Elm;\r\n;;"),
         "ID|Name|/7|Oak; red|/8| Elm|/", "'Trees'", 1, "4 6 "},
        {"two titles", IN("\nTrees\n2024\n\na\tb\n1\t2\n"), "a|b/1|2/", "2 title rows", 2, "6 "},
        {"ten titles", IN("t\nt\nt\nt\nt\nt\nt\nt\nt\nt\na;b\n1;2\n"), "a|b/1|2/", "10 title rows",
         1},
        {"one filled column", IN("a,\n1,\n2,\n"), "a|/1|/2|/"},
        {"unlabelled index", IN(",a\n0,x\n"), "|a/0|x/"},
        {"never further down", IN("x,y\na,b\n"), "x|y/a|b/", .advice = "skipRows"},
        {"skipRows", IN("x,y,z\n\n\"m\nn\",o\na;b\n1;2\n"), "a|b/1|2/", .lines = "6 ",
         .skip_rows = 3},
        {"skipped stray quote", IN("\"x\na,b\n\"1\",2\n"), "a|b/1|2/", .skip_rows = 1},
        {"all skipped", IN("a,b\n"), NULL, "skipRows", .skip_rows = 9},
        {"numbered", IN("7,\n8,x\n"), "column1|column2/7|/8|x/", .lines = "1 2 ",
         .advice = "hasColumnLabels", .no_labels = true},
        {"numbered, title", IN("T\n7,x\n"), "column1|column2/7|x/", "title", 1, .no_labels = true},
        {"numbered, wider", IN("7,x\n8,y,z\n"), NULL, "first row", 2, .no_labels = true},
    };
    run_cases(cases, COUNT_OF(cases));
}

Test(csv, encodings) {
    static const Case cases[] = {
        {"UTF-8", IN("é,b\nż,🌲"), "é|b/ż|🌲/"},
        {"two marks", IN("\xEF\xBB\xBF\xEF\xBB\xBF\"a\",b"), "a|b/"},
        {"UTF-16LE", IN("\xFF\xFEx\0\t\0y\0\n\0\xE9\0\t\0\x3C\xD8\x32\xDF"), "x|y/é|🌲/"},
        {"UTF-16BE", IN("\xFE\xFF\0x\0,\0y"), "x|y/"},
        {"UTF-32", IN("\xFF\xFE\0\0x\0\0\0"), "x/"},
        {"configured", IN("a,b\n\x80,\xD6k"), "a|b/€|Ök/", .encoding = "windows-1252"},
        {"the mark wins", IN("\xEF\xBB\xBFé,b"), "é|b/", .encoding = "latin1"},
        {"like EBCDIC's mark", IN("\xDDsfs,b"), "Ýsfs|b/", .encoding = "latin1"},
        {"trail byte like a bar", IN("a|b\n\x83\x7C|2"), "a|b/ポ|2/", .encoding = "Shift_JIS"},
        {"not UTF-8", IN("a,b\r7,\"x\r\xD6k\"\r8,y\r"), NULL, "set encoding", 3},
        {"after a line end", IN("a,b\r\xD6k,1\r"), NULL, "set encoding", 2},
        {"in the header", IN("\xD6k,b\n"), NULL, "set encoding", 1},
        {"cut short", IN("a,b\n1,\xC3"), NULL, "not UTF-8", 2},
        {"surrogate", IN("a,b\n1,\xED\xA0\x80\n"), NULL, "not UTF-8", 2},
        {"not ASCII", IN("a,b\n1,\xD6\n"), NULL, "not US-ASCII", 2, .encoding = "US-ASCII"},
        {"odd UTF-16", IN("\xFF\xFEx\0\n\0y"), NULL, "not UTF-16LE", 2},
        {"no mark", IN("x\0,\0y\0\n\0"), NULL, "UTF-16LE", 1},
        {"no mark, big end", IN("\0x\0,\0y"), NULL, "UTF-16BE", 1},
        {"no mark, configured", IN("x\0,\0y\0"), "x|y/", .encoding = "UTF-16LE"},
        {"unknown", IN("a"), NULL, "unknown encoding 'elvish'", .encoding = "elvish"},
        {"workbook", IN("PK\x03\x04\x14\0"), NULL, ".xlsx"},
    };
    run_cases(cases, COUNT_OF(cases));
}

Test(csv, errors) {
    static const Case cases[] = {
        {"no bytes", IN(""), NULL, "no bytes"},
        {"blank", IN("\n ,\n"), NULL, "blank"},
        {"only a mark", IN("\xEF\xBB\xBF"), NULL, "empty"},
        {"too wide", IN("a,b\n1,2\n1,2,,4\n"), NULL, "more filled cells", 3},
        {"shifted under no label", IN("a,b,\n1,2,3,\n"), NULL, "more filled cells", 2},
        {"open quote", IN("a,b\n7,\"Big\n8,x\n9,y\n"), NULL, "quote is left open", 2},
        {"open in a later line", IN("a,b\n\"1\n\",\"x\ny"), NULL, "quote is left open", 3},
        {"closed by the next", IN("a,b\n7,\"Big\n8,\"x\"\n"), NULL, "on line 3", 2},
        {"text after a quote", IN("a,b\n1,\"x\"y\n"), NULL, "after a closing quote", 2},
        {"two quoted parts", IN("a,b\n1,\"x\" \"y\"\n"), NULL, "after a closing quote", 2},
        {"long cell", IN("a,b\n1,12345\n"), NULL, "cell limit", 2, .cell_limit = 4},
    };
    run_cases(cases, COUNT_OF(cases));
}

/* The row's size is odd and it repeats more often than a read has bytes, so some read ends at each
 * of its bytes: inside a character, a separator, a doubled quote and a CRLF. */
Test(csv, rows_across_reads) {
    enum { ROWS = 140000 };
    static const char row[] = "\"é\"\"\r\n\"§ 🌲\"xy \r\n";
    _Static_assert((sizeof row - 1) % 2 == 1, "the row's size must be odd");
    Buffer bytes = {0}, table = {0}, lines = {0};
    buffer_add_text(&bytes, "a§b\r\n");
    add_repeated(&bytes, row, ROWS);
    buffer_add_text(&table, "a|b/");
    add_repeated(&table, "é\"\r\n| 🌲\"xy /", ROWS);
    for (size_t i = 1; i <= ROWS; i++)
        buffer_format(&lines, "%zu ", 2 * i);
    run_cases(&(Case){"across reads", buffer_slice(&bytes), buffer_text(&table),
                      .lines = buffer_text(&lines), .separator = "§"},
              1);
    buffer_free(&bytes);
    buffer_free(&table);
    buffer_free(&lines);
}

/* Runs `test` on `before`, then `middle` many times over, then `after`. */
static void run_large(Case test, const char *before, const char *middle, const char *after) {
    Buffer bytes = {0};
    buffer_add_text(&bytes, before);
    add_repeated(&bytes, middle, 300000);
    buffer_add_text(&bytes, after);
    test.bytes = buffer_slice(&bytes);
    run_cases(&test, 1);
    buffer_free(&bytes);
}

Test(csv, large_input) {
    run_large(
        (Case){"many skipped rows", .table = "a|b/1|2/", .lines = "300002 ", .skip_rows = 300000},
        "", "x\r\n", "a;b\n1;2\n");
    run_large((Case){"a long skipped row", .table = "a|b/", .skip_rows = 1}, "", "x,", "\na;b\n");
    run_large((Case){"a title far above", .table = "a|b/", .says = "title", .line = 1}, "T", "\n",
              "a,b\n");
    run_large((Case){"a late bad byte", .says = "not UTF-8", .line = 300002}, "a,b\n", "é,2\n",
              "\xFF");
    run_large((Case){"a late bad byte, converted", .says = "not US-ASCII", .line = 300002,
                     .encoding = "US-ASCII"},
              "a,b\r\n", "1,2\r\n", "\xFF");
    run_large((Case){"an open quote", .says = "left open", .line = 2, .cell_limit = 1000},
              "a,b\n1,\"", "x,y\n", "");
    run_large((Case){"an endless row", .says = "hold limit", .line = 2, .cell_limit = 1000,
                     .hold_limit = 1000},
              "a,b\n", ",", "\n");
}

Test(csv, long_cell) {
    Buffer table = {0};
    buffer_add_text(&table, "a|b/");
    add_repeated(&table, "é§\"\n", 300000);
    buffer_add_text(&table, "|2/");
    run_large((Case){"long cell", .table = buffer_text(&table), .says = "swallowed", .line = 2,
                     .separator = "§"},
              "a§b\n\"", "é§\"\"\n", "\"§2\n");
    buffer_free(&table);
}

/* Loads `text` with each comma turned into `separator`, and puts the commas back in the outcome. */
static void load_with(const Folder *folder, Slice text, const char *separator, Buffer *outcome) {
    Buffer bytes = {0}, path = {0};
    for (size_t i = 0; i < text.size; i++)
        buffer_add(&bytes, text.data[i] == ',' ? slice_of(separator) : (Slice){text.data + i, 1});
    folder_write(folder, "t.csv", buffer_slice(&bytes), &path);
    Collected got = {0};
    collect(&got,
            &(SourceSpec){.type = &csv_file_source,
                          .file = {.name.text = buffer_text(&path), .separator.text = separator}});
    buffer_clear(outcome);
    buffer_format(outcome, "%d %zu %s", got.loaded, got.error.line, buffer_text(&got.places));
    for (Slice rest = buffer_slice(&got.table); rest.size;) {
        bool found = slice_starts(rest, slice_of(separator));
        buffer_add(outcome, found ? SLICE(",") : slice_head(rest, 1));
        rest = slice_from(rest, found ? strlen(separator) : 1);
    }
    collected_free(&got);
    buffer_free(&bytes);
    buffer_free(&path);
}

Test(csv, a_separator_of_several_bytes_acts_like_a_comma) {
    static const char *const parts[] = {"a", "b", ",", ",", "\"", "\"c\"", " ", "\t", "\n", "\r"};
    unsigned short seed[3] = {1, 2, 3};
    Folder folder = folder_make();
    Buffer text = {0}, narrow = {0}, wide = {0};
    for (size_t round = 0; round < 3000; round++) {
        buffer_clear(&text);
        buffer_add_text(&text, "1,2,3,4,5\n");
        for (size_t i = 0; i < round % 12; i++)
            buffer_add_text(&text, parts[(size_t)nrand48(seed) % COUNT_OF(parts)]);
        load_with(&folder, buffer_slice(&text), ",", &narrow);
        load_with(&folder, buffer_slice(&text), "§", &wide);
        cr_expect_str_eq(buffer_text(&narrow), buffer_text(&wide), "%s", buffer_text(&text));
    }
    buffer_free(&text);
    buffer_free(&narrow);
    buffer_free(&wide);
    folder_remove(&folder);
}

Test(csv, unreadable_files) {
    Folder folder = folder_make();
    check_case(&(Case){"a folder", .says = "cannot read the table"}, folder.path);
    folder_remove(&folder);
    check_case(&(Case){"missing", .says = folder.path}, folder.path);
}

Test(csv, a_refusal_stops_the_load) {
    Folder folder = folder_make();
    Buffer path = {0};
    folder_write(&folder, "t.csv", SLICE("a,b\n1,2\n3,4\n"), &path);
    for (size_t row = 1; row <= 3; row++) {
        Collected got = {.refuse_at = row};
        collect(&got,
                &(SourceSpec){.type = &csv_file_source, .file.name.text = buffer_text(&path)});
        cr_expect_eq(got.rows, row);
        expect_failure(&got, "refused by the sink", "refusal");
    }
    buffer_free(&path);
    folder_remove(&folder);
}
