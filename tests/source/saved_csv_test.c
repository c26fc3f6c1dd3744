/* Tables as people and programs save them: what is a row, and what only stands among the rows. */
#include "table_case.h"

#include <criterion/criterion.h>

#define TREES "id,name\n7,Oak\n8,Elm\n"
#define LOADED "id|name/7|Oak/8|Elm/"

Test(saved_csv, comments) {
    static const Case cases[] = {
        {"above", IN("# trees, by number\n# say \"hi\n" TREES), LOADED, .lines = "4 5 "},
        {"among", IN("id,name\n# old\n7,Oak\n  # \"a\n#---\n8,Elm\n"), LOADED, .lines = "3 6 "},
        {"stray quote", IN("id,name\n7,Oak\n# a,\"b\n8,\"Elm\"\n"), LOADED, "a comment", 3},
        {"as wide as a row", IN(TREES "# note, with a comma\n"), LOADED, "a comment", 4},
        {"too wide", IN(TREES "#a,b,c\n"), LOADED, "a comment", 4},
        {"a row without quotes", IN(TREES "#9,Ash, red\n"), NULL, "more filled cells", 4},
        {"keys", IN("id,name\n#7,Oak\n#,hash\n##,two\n# of trees,3\n"),
         "id|name/#7|Oak/#|hash/##|two/# of trees|3/"},
        {"a spaced key", IN("c,n\n#1 Crush,a\n# 9 Dream,b\n"), "c|n/#1 Crush|a/# 9 Dream|b/"},
        {"a short key", IN("c,n\n#f00,red\n#0f0\n"), "c|n/#f00|red/#0f0|/", "short", 3},
        {"tags", IN("tag\n#oak\n# old ones\n#elm\n"), "tag/#oak/#elm/", "a comment", 3},
        {"header", IN("#id,name\n7,Oak\n"), "#id|name/7|Oak/"},
        {"spaced header", IN("# by hand\n# id,name\n#--\n7,Oak\n"), "# id|name/7|Oak/"},
        {"number sign", IN("#\tname\n1\tOak\n"), "#|name/1|Oak/"},
        {"header or not", IN("# a,b\nx,y\n"), "# a|b/x|y/", "taken for the header", 1},
        {"comment or not", IN("# a, b\nx,y\nz,w\n"), "x|y/z|w/", "line 1 for a comment", 2},
        {"no labels", IN("# a; b; c\n#7,Oak\n"), "column1|column2/#7|Oak/", .no_labels = true},
        {"stated", IN("//a;b\nid,name\n//9,Ash\n7,\"x\n//y\"\n#8,z\n"), "id|name/7|x\n//y/#8|z/",
         .comment = "//"},
        {"stated hash", IN(TREES "#9,Ash\n"), LOADED, .comment = "#"},
        {"none", IN(TREES "# a, b\nTotal,2\n"), LOADED "# a| b/Total|2/", .comment = ""},
        {"nothing else", IN("#a\n#b\n"), NULL, "blank or comments", .comment = "#"},
    };
    run_cases(cases, COUNT_OF(cases));
}

Test(saved_csv, footers) {
    static const Case cases[] = {
        {"total", IN("c,n,x\nA,a,1\nB,b,2\nTotal,,1250\n"), "c|n|x/A|a|1/B|b|2/", "'Total'", 4},
        {"sum", IN("c;x\nA;1,5\nB;2\nSumme;3,5\n"), "c|x/A|1,5/B|2/", "'Summe'", 4},
        {"subtotals", IN("c,x\nA,1\nA Total,1\nB,2\nSubtotal,2\nGrand Total,3\n"), "c|x/A|1/B|2/",
         "'A Total'", 3, .more_warnings = 2},
        {"source", IN(TREES "Source: survey, 2024, p. 3\n"), LOADED, "'Source: survey'", 4},
        {"count", IN("c,n\nA,a\nB,b\nTotal,2\n"), "c|n/A|a/B|b/", "'Total'", 4},
        {"of one row", IN("c,x\nA,5\nTotal,5\n"), "c|x/A|5/", "'Total'", 3},
        {"rounded", IN("c,x\nA,1500\nB,2700\nTotal,4201\nC,1\n"), "c|x/A|1500/B|2700/C|1/",
         "'Total'", 4},
        {"with a unit", IN("c,x\nA,EUR 5\nB,EUR 2\nTotal,EUR 7\n"), "c|x/A|EUR 5/B|EUR 2/",
         "'Total'", 4},
        {"end", IN("c,n\nA,a\nEND\n"), "c|n/A|a/", "'END'", 3},
        {"end of file", IN(TREES "<EOF>,\n"), LOADED, "'<EOF>'", 4},
        {"psql", IN(TREES "(2 rows)\n"), LOADED, "(2 rows)", 4},
        {"list", IN("tree\nOak\n\n1 row affected\n"), "tree/Oak/", "1 row", 4},
        {"fence", IN("```csv\n" TREES "```\n"), LOADED, "title", 1, .more_warnings = 1},
        {"note", IN("c,n\nA,a\n,\nDraft only,\n"), "c|n/A|a/", "'Draft only'", 4},
        {"sentence", IN("c,n\nA,a\n\nAll in euros, net\n"), "c|n/A|a/", "'All in euros'", 4},
        {"joined", IN("id,name\n7,Oak\n\xEF\xBB\xBF\"id\",name\n8,Elm\n"), LOADED, "header again",
         3},
    };
    run_cases(cases, COUNT_OF(cases));
}

Test(saved_csv, rows_that_resemble_footers) {
    static const Case cases[] = {
        {"no value", IN(TREES "\n9,\n"), LOADED "9|/"},
        {"short", IN(TREES "9\n"), LOADED "9|/", "short", 4},
        {"a name", IN("c,n\nOslo,1\nNew York,\n"), "c|n/Oslo|1/New York|/"},
        {"a company", IN("c,n,x\nBP,UK,5\nTotal,FR,5\n"), "c|n|x/BP|UK|5/Total|FR|5/"},
        {"not the sum", IN("c,x\nBP,5\nTotal,55\n"), "c|x/BP|5/Total|55/", "not hold the sum", 3},
        {"not last", IN("c,x\nBP,5\nTotal,55\nEni,9\n"), "c|x/BP|5/Total|55/Eni|9/"},
        {"an island", IN(TREES "SUM,Sumatra\n"), LOADED "SUM|Sumatra/"},
        {"a film", IN("c,y\nUp,2009\nTotal Recall,1990\n"), "c|y/Up|2009/Total Recall|1990/"},
        {"the same year", IN("c,y\nGhost,1990\nTotal Recall,1990\nUp,2009\n"),
         "c|y/Ghost|1990/Total Recall|1990/Up|2009/"},
        {"the next year", IN("c,y\nA,1990\nTotal Wine,1991\nC,3\n"),
         "c|y/A|1990/Total Wine|1991/C|3/"},
        {"the next number", IN("c,n\nBP,1001\nTotal,1002\nEni,1003\n"),
         "c|n/BP|1001/Total|1002/Eni|1003/"},
        {"a scale", IN("c,n\npoor,1\nfair,2\naverage,3\ngood,4\n"),
         "c|n/poor|1/fair|2/average|3/good|4/"},
        {"sold out", IN("c,n\nA,0\nB,0\nColgate Total,0\n"), "c|n/A|0/B|0/Colgate Total|0/"},
        {"a code", IN("c,n\nAnn,A1\nSuma,C3\n"), "c|n/Ann|A1/Suma|C3/"},
        {"no number", IN("n,c,x\n1,BP,7\n,Total Wine,5\n3,Eni,1\n"),
         "n|c|x/1|BP|7/|Total Wine|5/3|Eni|1/"},
        {"a remark first", IN("r,c,x\n,A,2\nNote: old,B,4\n"), "r|c|x/|A|2/Note: old|B|4/"},
        {"captions", IN("en,fr\nName:,Nom\nSource:,Origine\n"), "en|fr/Name:|Nom/Source:|Origine/"},
        {"a long name", IN("c,n\nPen,\nPen with a red cap,\n"), "c|n/Pen|/Pen with a red cap|/"},
        {"a key named END", IN("c,n\nBEGIN,\nEND,\n"), "c|n/BEGIN|/END|/"},
        {"words", IN("w\nnote\nsum\ntotal\n"), "w/note/sum/total/"},
        {"held, in order", IN("c,n\nA,a\n\nSan Juan,\nB,b\n"), "c|n/A|a/San Juan|/B|b/",
         .lines = "2 4 5 "},
    };
    run_cases(cases, COUNT_OF(cases));
}

Test(saved_csv, a_long_table_has_the_same_footers) {
    static const char *const footers[] = {"Total,9\n", "\nOslo Total,\n", "(9 rows)\n",
                                          "c,x\n",     "Source: a, b\n",  "\nNot final\n"};
    for (size_t i = 0; i < COUNT_OF(footers); i++) {
        Buffer bytes = {0}, table = {0};
        buffer_add_text(&bytes, "c,x\n");
        add_repeated(&bytes, "A,1\n", 2000);
        buffer_add_text(&bytes, footers[i]);
        buffer_add_text(&table, "c|x/");
        add_repeated(&table, "A|1/", 2000);
        run_cases(&(Case){footers[i], buffer_slice(&bytes), buffer_text(&table), .says = "skipped",
                          .line = 2002 + (*footers[i] == '\n')},
                  1);
        buffer_free(&bytes);
        buffer_free(&table);
    }
}

Test(saved_csv, titles) {
    static const Case cases[] = {
        {"as wide", IN("Trees, 2024\n" TREES), LOADED, "'Trees, 2024'", 1},
        {"narrower", IN("Trees, old\na,b,c\nx,y,z\n"), "a|b|c/x|y|z/", "title", 1},
        {"over words", IN("Trees, 2024\na,b\nx,y\n"), "a|b/x|y/", "title", 1},
        {"a time", IN("Exported: 2024-01-01, 10:00\n\n" TREES), LOADED, "line 3", 1},
        {"pairs", IN("Author,Bo\nYear,2024\n\n" TREES), LOADED, "2 title rows", 1},
        {"other separator", IN("A, b\nC, d\nE, f\na;b\n1;2\n"), "a|b/1|2/", "3 title rows", 1},
        {"group names", IN("Tree,,Size\na,b,c\nx,y,2\n"), "a|b|c/x|y|2/", "title", 1},
        {"typed header", IN("code, name\nNO,Norway\nSE,Sweden\n"),
         "code|name/NO|Norway/SE|Sweden/"},
        {"blank under it", IN("a,b\n\nid,Indonesian\nfr,French\n"), "a|b/id|Indonesian/fr|French/"},
        {"a first row of words", IN("a,b\nx,none\ny,1\nz,2\n"), "a|b/x|none/y|1/z|2/"},
        {"colons", IN("Who:,Tel:\nAnn,secret\nBo,12\nCy,34\n"),
         "Who:|Tel:/Ann|secret/Bo|12/Cy|34/"},
        {"a missing value", IN("Part,Cost,\nTop,n/a,new\nLeg,5,\nPin,6,\n"),
         "Part|Cost|/Top|n/a|new/Leg|5|/Pin|6|/"},
        {"a key with a colon", IN("Alien: Covenant,2017\n300,2006\n"),
         "column1|column2/Alien: Covenant|2017/300|2006/", .no_labels = true},
        {"unsure", IN("Trees, old\na,b\nx,y\n"), "Trees|old/a|b/x|y/", "may be a title", 1},
        {"stated", IN("Trees, 2024\n" TREES), "Trees|2024/" LOADED, .states_skip_rows = true},
        {"short header", IN("a,b\n7,Oak,5\n8,Elm,6\n"), NULL, "more filled cells", 2},
        {"one label", IN("id\n7,Oak\n8,Elm\n"), NULL, "more filled cells", 2},
        {"no header", IN("7,Oak\n8,Elm\n"), "7|Oak/8|Elm/", "looks like a row", 1},
        {"no labels", IN("Trees, 2024\n7,Oak\n"), "column1|column2/7|Oak/", "title", 1,
         .no_labels = true},
        {"short first row", IN("7\n8,Elm\n9,Ash\n"), "column1|column2/7|/8|Elm/9|Ash/", "short", 1,
         .no_labels = true},
    };
    run_cases(cases, COUNT_OF(cases));
}

Test(saved_csv, lists_and_separators) {
    static const Case cases[] = {
        {"paths", IN("p\n/a;x\n/b;y\n"), "p//a;x//b;y/", "one column", 2},
        {"names", IN("who\nAnn\nLee, Bo\nDoe, Jo\n"), "who/Ann/Lee, Bo/Doe, Jo/", "one column", 3},
        {"no labels", IN("a\nb\nc\td\n"), "column1/a/b/c\td/", "'tab'", 3, .no_labels = true},
        {"stated", IN("k\na\nb,c\n"), NULL, "more filled cells", 3, .separator = ","},
        {"the first key", IN("/a;x\n/b\n/c\n"), "column1//a;x//b//c/", "one column", 1,
         .no_labels = true},
        {"a remark", IN("id,\n7,\n8,old\n"), "id|/7|/8|old/"},
        {"a spare separator", IN("id\n7,\n8\n"), "id/7/8/"},
        {"titled", IN("Blocked hosts\n\nhost\na.org\n"), "host/a.org/", "title", 1},
        {"decimal commas", IN("7;1,5;\n8;2,25;\n"), "column1|column2|column3/7|1,5|/8|2,25|/",
         .no_labels = true},
        {"as many commas", IN("7;1,5\n"), "column1|column2/7|1,5/", .no_labels = true},
        {"stray tab", IN("id,\tname\n7,Oak\n8,Elm\n"), LOADED},
        {"stray last tab", IN("id,name\t\n7,Oak\n8,Elm\n"), LOADED},
        {"lists in cells", IN("a,b\n1,x|y|z\n2,x|y|z\n"), "a|b/1|x|y|z/2|x|y|z/"},
    };
    run_cases(cases, COUNT_OF(cases));
}

Test(saved_csv, cells) {
    static const Case cases[] = {
        {"formulas", IN("=\"id\",b\n=\"007\",\"=\"\"01\"\"\"\n=\"\",=\"a\"&\"b\"\n"),
         "id|b/007|01/|=\"a\"&\"b\"/"},
        {"split formulas", IN("a,b,c\n=\"0,1,2\",=\"x, y\"\n=\"p,\"q\",5\"\n"),
         "a|b|c/0,1,2|x, y|/=\"p|q|5\"/", "short", 2},
        {"verbatim", IN("a,b\n=\"007\",x\n"), "a|b/=\"007\"|x/", .escape = ""},
        {"invisible", IN("\u200Bid,name\u200E\n\u200B,\n7,Oak\n8,Elm\n"), LOADED},
        {"unlabelled", IN("a,b,\n1,2,x\n3,4\n"), "a|b|/1|2|x/3|4|/"},
        {"dittos", IN("a,b\n1,\"\n2,x\n3,\"\n"), "a|b/1|\n2,x\n3,/", "to line 4", 2},
        {"an address", IN("a,b\nx,\"1 High St\nLeeds, UK\"\n"), "a|b/x|1 High St\nLeeds, UK/"},
        {"single quotes", IN("'a','b'\n'7','Oak, ''red'''\n"), "a|b/7|Oak, 'red'/"},
        {"below the header", IN("a,b\n7,'x, y'\n8,'z'\n"), "a|b/7|x, y/8|z/", "single quotes", 2},
        {"where needed", IN("a,b,c\n6,x,y\n7,'Oak, red'\n"), NULL, "single quotes", 3},
        {"apostrophes", IN("a,b\n's-Hertogenbosch,O'Neil\nMalus,'Gala'\n"),
         "a|b/'s-Hertogenbosch|O'Neil/Malus|'Gala'/"},
    };
    run_cases(cases, COUNT_OF(cases));
}

Test(saved_csv, escapes) {
    static const Case cases[] = {
        {"read", IN("a,b\nx\\, y, \"6\\\" \"\"\\\\\" \n\\\"z,C:\\dir\n"),
         "a|b/x, y|6\" \"\\/\"z|C:\\dir/", .escape = "\\"},
        {"a dump", IN("a\tb\n1\tx\\ty\\nz\n2\t\\N\n3\tp\\\r\nq\n4\t\n"),
         "a|b/1|x\ty\nz/2|/3|p\r\nq/4|/", .lines = "2 3 4 6 ", .escape = "\\"},
        {"another", IN("a§b\nx^§^^§^t\n"), "a|b/x§^|^t/", .separator = "§", .escape = "^"},
        {"last", IN("a,b\n1,x\\"), NULL, "ends with an escape", 2, .escape = "\\"},
        {"a comma", IN("a,b,c\n7,Oak\\, red\n"), NULL, "set escape", 2},
        {"quotes", IN("a,b,c\n7,\"a\\\",\\\"b\"\n"), NULL, "set escape", 2},
        {"a last quote", IN("a,b\n7,\"6\\\"\"\n8,x\n"), NULL, "set escape", 2},
        {"null", IN("a,b\n7,\\N\n"), NULL, "set escape", 2},
        {"a line break", IN("a\tb\n7\tx\\ny\n"), NULL, "set escape", 2},
        {"none", IN("a,b,c\n7,x\\,\\N\n"), "a|b|c/7|x\\|\\N/", .escape = ""},
        {"paths", IN("a,b,c\nC:\\dir\\,\"C:\\dir\\\",x\ndocs\\,\\\\host\\new,\\\n"),
         "a|b|c/C:\\dir\\|C:\\dir\\|x/docs\\|\\\\host\\new|\\/"},
        {"paths and tabs", IN("a\tb\n7\tC:\\temp\\new\n"), "a|b/7|C:\\temp\\new/"},
    };
    run_cases(cases, COUNT_OF(cases));
}

Test(saved_csv, kinds_of_file) {
    static const Case cases[] = {
        {"ORC", IN("ORC\x11\0\0\n"), NULL, "an ORC file"},
        {"Avro", IN("Obj\x01\x04"), NULL, "Avro"},
        {"PDF", IN("%PDF-1.7\n%\xE2\xE3"), NULL, "PDF"},
        {"Access", IN("\0\1\0\0Standard ACE DB\0"), NULL, "Access"},
        {"dBase", IN("\3\x7C\1\2\1\0\0\0A\0\5\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"), NULL,
         "dBase"},
        {"binary", IN("\177ELF\2\1\1\0\0\0\0\0"), NULL, "binary data"},
        {"JSON", IN("[\n {\"id\": 7}\n]"), "id/7/"},
        {"JSON in UTF-16", IN("\xFF\xFE[\0]\0"), NULL, "JSON has no rows"},
        {"JSON Lines", IN("{\"id\":7,\"n\":1}\n{\"id\":8,\"n\":2}\n"), "id|n/7|1/8|2/"},
        {"XML", IN("<t>\n<r id='7'/>\n</t>\n"), NULL, "xmlSource"},
        {"HTML", IN("\n<!DOCTYPE html>\n<title>Sign in, please</title>"), NULL, "HTML"},
        {"brackets", IN("[id],[name]\n7,Oak\n"), "[id]|[name]/7|Oak/"},
        {"braces", IN("{id},b\n7,x\n"), "{id}|b/7|x/"},
        {"less than", IN("<5,small\n"), "column1|column2/<5|small/", .no_labels = true},
        {"tags", IN("<b>a</b>,b\n7,x\n"), "<b>a</b>|b/7|x/"},
        {"like a signature", IN("PAR1,ORC\nx,y\n"), "PAR1|ORC/x|y/"},
    };
    run_cases(cases, COUNT_OF(cases));
}
