#include "support/xpath_grammar.h"

/* `depth` is how much further expressions may nest. */
typedef struct {
    Dice *dice;
    Buffer *out;
    int depth;
    bool in_predicate;
} Grammar;

static void expand(Grammar grammar, const char *form);

#define EXPAND_ONE(grammar, ...) expand(grammar, PICK((grammar).dice, __VA_ARGS__))

static void add_predicates(Grammar grammar) {
    grammar.in_predicate = true;
    while (grammar.depth > 0 && roll(grammar.dice, 3) == 0)
        EXPAND_ONE(grammar, "[B]", "[B]", "[B]", "[1]", "[2]", "[last()]", "[N]", "[position()ON]",
                   "[position()<3]", "[position()=last()-1]", "[position() mod 2=0]",
                   "[position()<3 and B]", "[position()=1 or position()ON]", "[position()=last()]");
}

static void add_step(Grammar grammar) {
    if (roll(grammar.dice, 6) == 0) {
        EXPAND_ONE(grammar, "..", "..", "..", ".");
        return;
    }
    if (roll(grammar.dice, 30) == 0)
        EXPAND_ONE(grammar, "self::*/following::", "self::*/preceding::");
    else
        EXPAND_ONE(grammar, "", "", "", "", "", "preceding-sibling::", "following-sibling::",
                   "preceding-sibling::", "following-sibling::", "ancestor::", "parent::",
                   "descendant::", "self::", "ancestor-or-self::", "descendant-or-self::");
    if (roll(grammar.dice, 8) == 0)
        EXPAND_ONE(grammar, "node()", "text()", "comment()", "processing-instruction('i')", "p:*",
                   "p:k", "*[local-name()='k']", "*[name()='a' and @x]");
    else
        EXPAND_ONE(grammar, "a", "b", "k", "k", "*");
    add_predicates(grammar);
}

static void add_nodes(Grammar grammar) {
    if (grammar.depth > 0 && roll(grammar.dice, 8) == 0) {
        EXPAND_ONE(grammar, "(P | P)", "(P | P)", "(P)[1]", "(P)F", "(P | P)[2]/T", "(P)/T", "(T)F",
                   "(../T)[last()]F/T");
        return;
    }
    EXPAND_ONE(grammar, "", "", "", "", "", "../", "../", "../", "../../", ".//", "/*/", "//");
    EXPAND_ONE(grammar, "T", "T", "T", "T/T", "T//T", "T/T/T", "A", "T/A", "T//A", "A/..");
}

static void add_boolean(Grammar grammar) {
    EXPAND_ONE(grammar, "P", "P", "not(B)", "PO7", "PO8", "'7'OP", "P='8'", "POP", ".OP", "AOP",
               "POS", "NON", "S=S", "S!='7'", "(B or B)", "(B and B)", "contains(S,S)",
               "starts-with(S,'7')", "count(P)O1", "(B)O(B)", "PO(B)", "(P=7=P)", "boolean(S)",
               "lang('en')", ".='7'", "contains(.,'78')", "boolean(N)");
}

static void add_number(Grammar grammar) {
    if (grammar.in_predicate && roll(grammar.dice, 4) == 0)
        EXPAND_ONE(grammar, "position()", "last()");
    else
        EXPAND_ONE(grammar, "1", "2", "7", "count(P)", "count(P)", "(sum(P) mod 8)", "(N+N)",
                   "(N - N)", "(N*N)", "-N", "string-length(S)", "string-length()", "number(A)",
                   "round(N div 2)", "floor(N div 4)", "ceiling(N div 4)", "number(B)");
}

static void add_string(Grammar grammar) {
    EXPAND_ONE(grammar, "'7'", "''", "string(P)", "string(P)", "string()", "name(P)", "name()",
               "local-name(P)", "namespace-uri(P)", "concat(S,':',S)", "substring(S,N)",
               "substring(S,N,N)", "substring-before(S,S)", "substring-after(S,'7')",
               "normalize-space(S)", "translate(S,'7\u00E98','\u00E9x')", "string(count(P))",
               "string(boolean(B))");
}

/* In a form, P stands for nodes, T for a step, F for predicates, A for an attribute, O for a
 * comparison, and B, N and S for a boolean, a number and a string. */
static void expand(Grammar grammar, const char *form) {
    for (const char *at = form; *at; at++) {
        Grammar inner = grammar;
        inner.depth -= *at == 'B' || *at == 'N' || *at == 'S' || (*at == 'P' && *form == '(');
        if (inner.depth < -1 && strchr("BNS", *at))
            buffer_add_text(grammar.out, *at == 'N' ? "2" : "@x");
        else if (*at == 'P')
            add_nodes(inner);
        else if (*at == 'T')
            add_step(inner);
        else if (*at == 'F')
            add_predicates(inner);
        else if (*at == 'A')
            EXPAND_ONE(inner, "@x", "@x", "@y", "@*", "@p:x", "@x[.=7]", "@*[2]");
        else if (*at == 'O')
            EXPAND_ONE(inner, " = ", " = ", " != ", " < ", " <= ", " > ", " >= ");
        else if (*at == 'B')
            add_boolean(inner);
        else if (*at == 'N')
            add_number(inner);
        else if (*at == 'S')
            add_string(inner);
        else
            buffer_add_byte(grammar.out, *at);
    }
}

void grammar_add_target(Dice *dice, Buffer *out) {
    Grammar grammar = {dice, out, .depth = 1 + (int)roll(dice, 2)};
    EXPAND_ONE(grammar, "//k", "//k", "//*", "//k[B]", "//k[B]", "//*[B]", "//k[B]F", "//aF/kF",
               "//a[B]//kF", "/*/*[B]/k", "/*[B]//k", "//k[B] | //b[B]/@x", "//a[B]//@*",
               "//aF/T/T", "//k/following-sibling::*[1]F", "/d/a/*/ancestor::a/kF", "//kFFF",
               "//k[.Opreceding::kF]", "//k[following::*/AO.]", "//*[AOpreceding-sibling::*/T]",
               "//k[not(.O../following-sibling::*F)]", "//k[../*/TO//kF]",
               "//k[.Oancestor::aF/T/T]", "//k[.Oparent::*F/preceding-sibling::*/T]",
               "//k[ancestor::a/TOancestor-or-self::b//A]", "//T/A", "P");
}

void grammar_add_part(Dice *dice, Buffer *out) {
    Grammar grammar = {dice, out, .depth = (int)roll(dice, 3)};
    EXPAND_ONE(grammar, ".", "P", "P", "P", "S", "B", "count(P)");
}

static void add_element(Dice *dice, Buffer *out, const char *name, size_t depth) {
    buffer_format(out, "<%s%s%s%s", name, depth ? "" : " xmlns:p='" GRAMMAR_URI "'",
                  PICK(dice, "", "", " x='7'", " x='8'"),
                  PICK(dice, "", "", "", "", " y='8'", " p:x='7'", " xml:lang='en-GB'"));
    buffer_add_byte(out, '>');
    for (size_t count = depth < 4 ? roll(dice, 12 / (depth + 1)) + 1 : 1; count--;) {
        if (depth == 4 || roll(dice, 6) < depth + 1)
            buffer_add_text(out, PICK(dice, "7", "7", "8", "8", "9", "", " ", "\u00E9", "<!--7-->",
                                      "<?i 8?>", "&#55;"));
        else
            add_element(dice, out, PICK(dice, "a", "a", "b", "k", "k", "k", "p:k"),
                        roll(dice, 2) ? depth + 1 : 4);
    }
    buffer_format(out, "</%s>", name);
}

void grammar_add_document(Dice *dice, Buffer *out) {
    add_element(dice, out, PICK(dice, "d", "d", "a", "k"), 0);
}
