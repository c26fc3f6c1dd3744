#include "xpath/parse.h"

#include "base/name.h"
#include "base/text.h"

const char *const axis_names[AXIS_COUNT] = {"child",
                                            "attribute",
                                            "self",
                                            "parent",
                                            "descendant",
                                            "descendant-or-self",
                                            "ancestor",
                                            "ancestor-or-self",
                                            "following-sibling",
                                            "preceding-sibling",
                                            "following",
                                            "preceding",
                                            "namespace"};

const char *const variable_names[VARIABLE_COUNT] = {"url", "path"};

Variable variable_named(Slice name) {
    Variable variable = 0;
    while (variable < VARIABLE_COUNT && !slice_is(name, variable_names[variable]))
        variable++;
    return variable;
}

static const struct {
    ExprType type;
    const char *operators[5];
} chains[] = {
    [EXPR_OR] = {TYPE_BOOLEAN, {"or"}},
    [EXPR_AND] = {TYPE_BOOLEAN, {"and"}},
    [EXPR_EQUALITY] = {TYPE_BOOLEAN, {"=", "!="}},
    [EXPR_RELATION] = {TYPE_BOOLEAN, {"<=", ">=", "<", ">"}},
    [EXPR_SUM] = {TYPE_NUMBER, {"+", "-"}},
    [EXPR_PRODUCT] = {TYPE_NUMBER, {"*", "div", "mod"}},
    [EXPR_UNION] = {TYPE_NODES, {"|"}},
};

enum { MAX_NESTING = 40, MAX_STEPS = 10000, MAX_ARGUMENTS = 10000 };

static const struct Signature {
    const char *name;
    ExprType type;
    size_t min_arguments, max_arguments;
    bool takes_nodes;
} functions[] = {
    [FUNCTION_LAST] = {"last", TYPE_NUMBER, 0, 0, false},
    [FUNCTION_POSITION] = {"position", TYPE_NUMBER, 0, 0, false},
    [FUNCTION_COUNT] = {"count", TYPE_NUMBER, 1, 1, true},
    [FUNCTION_ID] = {"id", TYPE_NODES, 1, 1, false},
    [FUNCTION_LOCAL_NAME] = {"local-name", TYPE_STRING, 0, 1, true},
    [FUNCTION_NAMESPACE_URI] = {"namespace-uri", TYPE_STRING, 0, 1, true},
    [FUNCTION_NAME] = {"name", TYPE_STRING, 0, 1, true},
    [FUNCTION_STRING] = {"string", TYPE_STRING, 0, 1, false},
    [FUNCTION_CONCAT] = {"concat", TYPE_STRING, 2, MAX_ARGUMENTS, false},
    [FUNCTION_STARTS_WITH] = {"starts-with", TYPE_BOOLEAN, 2, 2, false},
    [FUNCTION_CONTAINS] = {"contains", TYPE_BOOLEAN, 2, 2, false},
    [FUNCTION_SUBSTRING_BEFORE] = {"substring-before", TYPE_STRING, 2, 2, false},
    [FUNCTION_SUBSTRING_AFTER] = {"substring-after", TYPE_STRING, 2, 2, false},
    [FUNCTION_SUBSTRING] = {"substring", TYPE_STRING, 2, 3, false},
    [FUNCTION_STRING_LENGTH] = {"string-length", TYPE_NUMBER, 0, 1, false},
    [FUNCTION_NORMALIZE_SPACE] = {"normalize-space", TYPE_STRING, 0, 1, false},
    [FUNCTION_TRANSLATE] = {"translate", TYPE_STRING, 3, 3, false},
    [FUNCTION_BOOLEAN] = {"boolean", TYPE_BOOLEAN, 1, 1, false},
    [FUNCTION_NOT] = {"not", TYPE_BOOLEAN, 1, 1, false},
    [FUNCTION_TRUE] = {"true", TYPE_BOOLEAN, 0, 0, false},
    [FUNCTION_FALSE] = {"false", TYPE_BOOLEAN, 0, 0, false},
    [FUNCTION_LANG] = {"lang", TYPE_BOOLEAN, 1, 1, false},
    [FUNCTION_NUMBER] = {"number", TYPE_NUMBER, 0, 1, false},
    [FUNCTION_SUM] = {"sum", TYPE_NUMBER, 1, 1, true},
    [FUNCTION_FLOOR] = {"floor", TYPE_NUMBER, 1, 1, false},
    [FUNCTION_CEILING] = {"ceiling", TYPE_NUMBER, 1, 1, false},
    [FUNCTION_ROUND] = {"round", TYPE_NUMBER, 1, 1, false},
};

typedef struct {
    Arena *arena;
    Setting text;
    const Pairs *namespaces;
    Error *error;
    Slice rest;
    size_t depth, steps;
} Parser;

/* Fills the error. Returns NULL, which is also false. */
static void *refuse(Parser *parser, const char *why) {
    error_set(parser->error, XMLENRICH_ERROR_CONFIG, parser->text.place,
              "bad XPath '%.*s': %s %s%.*s%s", SHOWN(slice_of(parser->text.text)), why,
              parser->rest.size ? "at '" : "at its end", SHOWN(slice_head(parser->rest, 30)),
              parser->rest.size ? "'" : "");
    return NULL;
}

static Slice skip_space(Slice text) {
    while (text.size && is_xml_space(text.data[0]))
        text = slice_from(text, 1);
    return text;
}

static Slice take(Parser *parser, size_t size) {
    Slice taken = slice_head(parser->rest, size);
    parser->rest = skip_space(slice_from(parser->rest, size));
    return taken;
}

static bool accept(Parser *parser, const char *token) {
    Slice wanted = slice_of(token);
    bool word = name_length(wanted) > 0;
    if (!slice_starts(parser->rest, wanted) || (word && name_length(parser->rest) != wanted.size))
        return false;
    take(parser, wanted.size);
    return true;
}

/* The name that comes next, if `mark` follows it; otherwise empty. */
static Slice name_before(const Parser *parser, const char *mark) {
    size_t size = name_length(parser->rest);
    bool marked = slice_starts(skip_space(slice_from(parser->rest, size)), slice_of(mark));
    return slice_head(parser->rest, marked ? size : 0);
}

static bool is_node_type(Slice name) {
    return slice_is(name, "node") || slice_is(name, "text") || slice_is(name, "comment") ||
           slice_is(name, "processing-instruction");
}

static void *allocate(Parser *parser, size_t size) {
    void *memory = arena_take(parser->arena, size);
    if (!memory)
        (void)FAIL_MEMORY(parser->error);
    return memory;
}

static Expr *new_expr(Parser *parser, ExprKind kind, ExprType type) {
    Expr *expr = allocate(parser, sizeof *expr);
    if (expr)
        *expr = (Expr){.kind = kind, .type = type, .text = SLICE("")};
    return expr;
}

static Expr *parse_chain(Parser *parser, ExprKind kind);

static Expr *parse_nested(Parser *parser, ExprKind kind) {
    if (parser->depth == MAX_NESTING)
        return refuse(parser, "it is nested too deeply");
    parser->depth++;
    Expr *expr = parse_chain(parser, kind);
    parser->depth--;
    return expr;
}

static bool parse_predicates(Parser *parser, Expr **link) {
    for (; accept(parser, "["); link = &(*link)->next) {
        *link = parse_nested(parser, EXPR_OR);
        if (!*link)
            return false;
        if (!accept(parser, "]"))
            return refuse(parser, "expected ]");
    }
    return true;
}

static bool at_quote(const Parser *parser) {
    return parser->rest.data[0] == '"' || parser->rest.data[0] == '\'';
}

static bool parse_quoted(Parser *parser, Slice *text) {
    const char *start = parser->rest.data + 1, *end = strchr(start, start[-1]);
    if (!end)
        return refuse(parser, "a quote is left open");
    *text = slice_between(start, end);
    if (text_find_non_xml(*text) < text->size)
        return refuse(parser, "no document can hold this text,");
    take(parser, text->size + 2);
    return true;
}

static bool parse_node_type(Parser *parser, Step *step) {
    Slice type = name_before(parser, "(");
    if (!is_node_type(type))
        return refuse(parser, "a function cannot be a step");
    take(parser, type.size);
    accept(parser, "(");
    if (slice_is(type, "processing-instruction") && at_quote(parser) &&
        !parse_quoted(parser, &step->local))
        return false;
    step->test = slice_is(type, "node") ? TEST_NODE : TEST_OTHER;
    step->kind = slice_is(type, "comment") ? NODE_COMMENT : NODE_INSTRUCTION;
    if (slice_is(type, "text"))
        step->kind = NODE_TEXT;
    step->name = slice_between(type.data, parser->rest.data + 1);
    return accept(parser, ")") || refuse(parser, "expected )");
}

static bool parse_test(Parser *parser, Step *step) {
    if (name_before(parser, "(").size)
        return parse_node_type(parser, step);
    const char *text = parser->rest.data;
    size_t size = name_length(parser->rest);
    if (slice_starts(parser->rest, SLICE("*:")) &&
        (size = name_length(slice_from(parser->rest, 2)))) {
        step->test = TEST_LOCAL;
        step->name = take(parser, size + 2);
        step->local = slice_from(step->name, 2);
        return true;
    }
    step->test = size ? TEST_NAME : TEST_ANY;
    if (size && text[size] == ':') {
        step->uri = pairs_find(parser->namespaces, (Slice){text, size});
        size_t local = name_length(slice_from(parser->rest, ++size));
        step->test = local ? TEST_NAME : TEST_PREFIX;
        size += local;
    }
    if (step->test != TEST_NAME && text[size++] != '*')
        return refuse(parser, "expected a name");
    step->name = take(parser, size);
    step->local = name_local(step->name);
    return true;
}

static bool parse_axis(Parser *parser, Step *step) {
    Slice name = name_before(parser, "::");
    step->axis = name.size == 0 && accept(parser, "@") ? AXIS_ATTRIBUTE : AXIS_CHILD;
    if (name.size == 0)
        return true;
    while (step->axis < AXIS_COUNT && !slice_is(name, axis_names[step->axis]))
        step->axis++;
    if (step->axis == AXIS_COUNT)
        return refuse(parser, "unknown axis");
    take(parser, name.size);
    return accept(parser, "::");
}

/* Appends `axis::node()` to a list of steps, and moves `*link` past it. */
static Step *add_step(Parser *parser, Step ***link, Axis axis) {
    if (++parser->steps > MAX_STEPS)
        return refuse(parser, "it has too many steps");
    Step *step = allocate(parser, sizeof *step);
    if (step) {
        *step = (Step){.axis = axis, .test = TEST_NODE, .name = SLICE("node()")};
        **link = step;
        *link = &step->next;
    }
    return step;
}

static bool parse_step(Parser *parser, Step ***link) {
    if (accept(parser, ".."))
        return add_step(parser, link, AXIS_PARENT);
    if (accept(parser, "."))
        return add_step(parser, link, AXIS_SELF);
    Step *step = add_step(parser, link, AXIS_CHILD);
    return step && parse_axis(parser, step) && parse_test(parser, step) &&
           parse_predicates(parser, &step->predicates);
}

/* Steps that each have a / or // in front. */
static bool parse_further_steps(Parser *parser, Step **link) {
    while (parser->rest.data[0] == '/') {
        bool ok = accept(parser, "//") ? add_step(parser, &link, AXIS_DESCENDANT_OR_SELF) != NULL
                                       : accept(parser, "/");
        if (!ok || !parse_step(parser, &link))
            return false;
    }
    return true;
}

static Expr *parse_location(Parser *parser) {
    Expr *path = new_expr(parser, EXPR_PATH, TYPE_NODES);
    if (!path)
        return NULL;
    Step **link = &path->steps;
    path->absolute = parser->rest.data[0] == '/';
    if (path->absolute && parser->rest.data[1] != '/') {
        Slice after = skip_space(slice_from(parser->rest, 1));
        bool alone = after.size == 0 || !(name_length(after) || strchr(".@*", after.data[0]));
        if (alone && accept(parser, "/"))
            return path;
    }
    bool ok = (path->absolute || parse_step(parser, &link)) && parse_further_steps(parser, link);
    return ok ? path : NULL;
}

static bool parse_arguments(Parser *parser, const struct Signature *function, Expr **link) {
    size_t count = 0;
    for (; parser->rest.data[0] != ')'; link = &(*link)->next) {
        if (count++ && !accept(parser, ","))
            return refuse(parser, "expected )");
        if (!(*link = parse_nested(parser, EXPR_OR)))
            return false;
        if (function->takes_nodes && (*link)->type != TYPE_NODES)
            return refuse(parser, "the function takes nodes, not a value,");
    }
    if (count < function->min_arguments || count > function->max_arguments)
        return refuse(parser, "the function has the wrong number of arguments");
    return accept(parser, ")");
}

static Expr *parse_call(Parser *parser, Slice name) {
    for (const struct Signature *known = functions + 1; known < functions + COUNT_OF(functions);
         known++)
        if (slice_is(name, known->name)) {
            Expr *call = new_expr(parser, EXPR_CALL, known->type);
            if (!call)
                return NULL;
            call->function = (Function)(known - functions);
            call->text = take(parser, name.size);
            accept(parser, "(");
            return parse_arguments(parser, known, &call->operands) ? call : NULL;
        }
    return refuse(parser, "XPath 1.0 has no such function");
}

static size_t number_length(const char *text) {
    size_t whole = strspn(text, "0123456789");
    size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, "0123456789") : 0;
    return whole + fraction ? whole + (text[whole] == '.') + fraction : 0;
}

static Expr *parse_variable(Parser *parser) {
    Slice name = slice_from(parser->rest, 1);
    name.size = name_length(name);
    if (variable_named(name) == VARIABLE_COUNT)
        return refuse(parser, "the only variables are $url and $path, and a property is ${NAME},");
    Expr *variable = new_expr(parser, EXPR_VARIABLE, TYPE_STRING);
    if (variable)
        variable->text = slice_from(take(parser, name.size + 1), 1);
    return variable;
}

/* Leaves `*primary` NULL if a location path comes next. */
static bool parse_primary(Parser *parser, Expr **primary) {
    Slice called = name_before(parser, "(");
    size_t digits = number_length(parser->rest.data);
    *primary = NULL;
    if (accept(parser, "(")) {
        *primary = parse_nested(parser, EXPR_OR);
        if (!*primary)
            return false;
        return accept(parser, ")") || refuse(parser, "expected )");
    }
    if (at_quote(parser))
        return (*primary = new_expr(parser, EXPR_LITERAL, TYPE_STRING)) &&
               parse_quoted(parser, &(*primary)->text);
    if (digits) {
        if ((*primary = new_expr(parser, EXPR_NUMBER, TYPE_NUMBER)))
            (*primary)->text = take(parser, digits);
        return *primary;
    }
    if (called.size && !is_node_type(called))
        return (*primary = parse_call(parser, called));
    if (parser->rest.data[0] == '$')
        return (*primary = parse_variable(parser));
    return true;
}

static Expr *parse_path(Parser *parser) {
    Expr *primary;
    if (!parse_primary(parser, &primary))
        return NULL;
    if (!primary)
        return parse_location(parser);
    if (parser->rest.data[0] != '[' && parser->rest.data[0] != '/')
        return primary;
    if (primary->type != TYPE_NODES)
        return refuse(parser, "only nodes can be followed");
    Expr *path = new_expr(parser, EXPR_PATH, TYPE_NODES);
    if (!path)
        return NULL;
    path->operands = primary;
    return parse_predicates(parser, &path->predicates) && parse_further_steps(parser, &path->steps)
               ? path
               : NULL;
}

static Expr *parse_operand(Parser *parser, ExprKind chain) {
    return chain == EXPR_UNION ? parse_path(parser) : parse_chain(parser, chain + 1);
}

static const char *accept_operator(Parser *parser, ExprKind chain) {
    for (const char *const *word = chains[chain].operators; *word; word++)
        if (accept(parser, *word))
            return *word;
    return NULL;
}

static Expr *parse_negation(Parser *parser) {
    Expr *negation = new_expr(parser, EXPR_NEGATION, TYPE_NUMBER);
    return negation && (negation->operands = parse_nested(parser, EXPR_UNION)) ? negation : NULL;
}

static Expr *parse_chain(Parser *parser, ExprKind kind) {
    if (kind == EXPR_UNION && accept(parser, "-"))
        return parse_negation(parser);
    Expr *first = parse_operand(parser, kind), *last = first;
    size_t nesting = parser->depth;
    for (const char *word; last && (word = accept_operator(parser, kind)); last = last->next) {
        /* In a = b = c, one comparison lies inside the next. */
        if ((kind == EXPR_EQUALITY || kind == EXPR_RELATION) && nesting++ > MAX_NESTING)
            return refuse(parser, "it is nested too deeply");
        if (!(last->next = parse_operand(parser, kind)))
            return NULL;
        last->next->joiner = word;
        if (kind == EXPR_UNION && (last->type != TYPE_NODES || last->next->type != TYPE_NODES))
            return refuse(parser, "| joins only nodes");
    }
    if (last == first)
        return first;
    Expr *chain = new_expr(parser, kind, chains[kind].type);
    if (chain)
        chain->operands = first;
    return chain;
}

Expr *xpath_parse(Arena *arena, Setting text, const Pairs *namespaces, Error *error) {
    Parser parser = {.arena = arena, .text = text, .namespaces = namespaces, .error = error};
    parser.rest = skip_space(slice_of(text.text));
    Expr *expr = parse_chain(&parser, EXPR_OR);
    return expr && parser.rest.size ? refuse(&parser, "unexpected text") : expr;
}

/* ---- Questions about a parsed expression ---- */

bool steps_may_coincide(const Step *a, const Step *b) {
    if (!a || !b || (a->test != TEST_NAME && a->test != TEST_LOCAL) ||
        (b->test != TEST_NAME && b->test != TEST_LOCAL))
        return true;
    bool as_written = !a->uri && !b->uri && a->test == TEST_NAME && b->test == TEST_NAME;
    return as_written ? slice_equal(a->name, b->name)
                      : slice_equal(name_local(a->name), name_local(b->name));
}

bool expr_calls(const Expr *expr, Function function) {
    for (const Expr *operand = expr->operands; operand; operand = operand->next)
        if (expr_calls(operand, function))
            return true;
    return expr->function == function;
}

bool predicate_uses_position(const Expr *predicate) {
    return predicate->type == TYPE_NUMBER || expr_calls(predicate, FUNCTION_POSITION) ||
           expr_calls(predicate, FUNCTION_LAST);
}

size_t predicates_using_position(const Expr *predicates) {
    size_t count = 0;
    for (const Expr *predicate = predicates; predicate; predicate = predicate->next)
        count += predicate_uses_position(predicate);
    return count;
}

unsigned xpath_variables(const Expr *list) {
    unsigned variables = 0;
    for (const Expr *expr = list; expr; expr = expr->next) {
        if (expr->kind == EXPR_VARIABLE)
            variables |= 1U << variable_named(expr->text);
        variables |= xpath_variables(expr->operands) | xpath_variables(expr->predicates);
        for (const Step *step = expr->steps; step; step = step->next)
            variables |= xpath_variables(step->predicates);
    }
    return variables;
}
