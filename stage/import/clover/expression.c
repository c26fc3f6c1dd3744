#include "import/clover/expression.h"

#include "base/text.h"
#include "import/clover/properties.h"

enum { MAX_DEPTH = 100, MAX_RECORDS = 500 };

static const Value unknown = {.kind = VALUE_UNKNOWN}, null = {.kind = VALUE_NULL};

static Value constant(const char *text) {
    return (Value){VALUE_CONSTANT, .text = text};
}

static Value truth(bool flag) {
    return constant(flag ? "true" : "false");
}

bool value_is(Value value, const char *constant) {
    return value.kind == VALUE_CONSTANT && same(value.text, constant);
}

bool values_equal(Value one, Value other) {
    return one.kind == other.kind && one.record == other.record &&
           same(or_else(one.text, ""), or_else(other.text, ""));
}

static Value negated(Value value) {
    return value_is(value, "true") || value_is(value, "false") ? truth(value_is(value, "false"))
                                                               : unknown;
}

Value expression_field(const Evaluator *evaluator, Slice token, const char *side) {
    Names parts = import_split(evaluator->import, import_copy(evaluator->import, token), "${}.");
    size_t first = parts.count > 1 && same(parts.items[0], side), port = 0;
    if (*token.data != '$' || parts.count == 0 || parts.count - first > 2 ||
        (token.data[1] == '{' && !first))
        return unknown;
    const char *record = parts.count > 1 ? parts.items[first] : "0";
    bool is_input = same(side, "in");
    if (!text_to_count(slice_of(record), &port) && is_input)
        while (port < evaluator->port_count && !same(evaluator->records->items[port].name, record))
            port++;
    if (is_input && port >= evaluator->port_count)
        return unknown;
    if (same(VECTOR_LAST(parts), "*") || (first && parts.count == 2))
        return (Value){VALUE_RECORD, .record = port};
    return is_input && port && port == evaluator->missing
               ? null
               : (Value){VALUE_FIELD, port, .text = VECTOR_LAST(parts)};
}

static Binding *find_variable(const Evaluator *evaluator, Slice name) {
    FOR_EACH (variable, evaluator->variables)
        if (slice_is(name, variable->name))
            return variable;
    return NULL;
}

void expression_assign(Evaluator *evaluator, Slice variable, Value value) {
    Binding *binding = find_variable(evaluator, variable);
    if (binding)
        binding->value = value;
    else
        ADD(evaluator->import, evaluator->variables,
            (Binding){import_copy(evaluator->import, variable), value});
}

static Value read_token(Evaluator *evaluator, CodeTokens tokens) {
    ImportContext *import = evaluator->import;
    Slice token = tokens.items[0];
    if (*token.data == '$')
        return expression_field(evaluator, token, "in");
    if (strchr("\"'", *token.data) && !slice_starts(token, SLICE("\"\"\""))) {
        const char *text = import_copy(import, (Slice){token.data + 1, token.size - 2});
        return strstr(text, "${") ? unknown : constant(properties_unescape(import, text, false));
    }
    if (is_digit(*token.data))
        token.size -= strchr("LlDd", slice_end(token)[-1]) != NULL;
    if (is_digit(*token.data) || code_is(tokens, 0, "true false"))
        return constant(import_copy(import, token));
    const Binding *variable = find_variable(evaluator, token);
    return slice_is(token, "null") ? null : variable ? variable->value : unknown;
}

static Values read_list(Evaluator *evaluator, CodeTokens tokens) {
    Values values = {0};
    while (tokens.count)
        ADD(evaluator->import, values, expression_evaluate(evaluator, code_take(&tokens, ",")));
    return values;
}

static bool is_call(const InputRecord *record, const char *table, Values keys) {
    bool equal = same(record->name, table) && record->keys.count == keys.count;
    for (size_t i = 0; equal && i < keys.count; i++)
        equal = values_equal(record->keys.items[i], keys.items[i]);
    return equal;
}

static Value ask(Evaluator *evaluator, const char *table, Values keys) {
    InputRecords *records = evaluator->records;
    size_t index = evaluator->port_count;
    /* A key from a record that is missing is null, but the call is the same one. */
    FOR_EACH (key, keys)
        if (key->kind == VALUE_NULL)
            return unknown;
    while (index < records->count && !is_call(&records->items[index], table, keys))
        index++;
    if (index == MAX_RECORDS)
        return unknown;
    if (index == records->count)
        ADD(evaluator->import, *records, (InputRecord){table, .keys = keys});
    ADD(evaluator->import, evaluator->called, index);
    return index == evaluator->missing ? null : (Value){VALUE_RECORD, .record = index};
}

static Value is_null(const Evaluator *evaluator, Value value) {
    if (value.kind == VALUE_FIELD)
        return names_have(evaluator->records->items[value.record].filled, value.text) ? truth(false)
                                                                                      : unknown;
    /* Whether a port's missing record is null, or has null fields, depends on the version. */
    if (value.kind == VALUE_UNKNOWN ||
        (value.kind == VALUE_RECORD && value.record && value.record == evaluator->missing))
        return unknown;
    return truth(value.kind == VALUE_NULL);
}

static Value field_of(Evaluator *evaluator, Value record, const char *name) {
    evaluator->raised |= record.kind == VALUE_NULL;
    if (record.kind == VALUE_TARGET)
        return (Value){VALUE_TARGET, record.record, .text = name};
    if (record.kind != VALUE_RECORD)
        return unknown;
    return record.record && record.record == evaluator->missing
               ? null
               : (Value){VALUE_FIELD, record.record, .text = name};
}

/* Java's Lookup.seek, which leaves what it found in the Lookup. */
static Value seek(Evaluator *evaluator, CodeTokens variable, Value lookup, Value input) {
    Values keys = {0};
    FOR_EACH (name, lookup.names)
        ADD(evaluator->import, keys,
            input.kind == VALUE_RECORD ? field_of(evaluator, input, *name) : unknown);
    Value found = ask(evaluator, lookup.text, keys);
    lookup.record = found.kind == VALUE_NULL ? evaluator->missing : found.record;
    if (variable.count == 1)
        expression_assign(evaluator, variable.items[0], lookup);
    return null;
}

static Value call_on_table(Evaluator *evaluator, CodeTokens owner, Value table, CodeTokens method,
                           Values arguments) {
    Value first = arguments.count ? arguments.items[0] : unknown;
    if (code_is(method, 0, "get"))
        return ask(evaluator, table.text, arguments);
    if (code_is(method, 0, "createLookup"))
        return (Value){VALUE_TABLE, .text = table.text, .names = first.names};
    if (code_is(method, 0, "seek"))
        return seek(evaluator, owner, table, first);
    if (code_is(method, 0, "count"))
        return ask(evaluator, table.text, arguments).kind == VALUE_NULL ? constant("0") : unknown;
    if (table.record && code_is(method, 0, "hasNext"))
        return truth(table.record != evaluator->missing);
    if (!table.record || !code_is(method, 0, "next"))
        return unknown;
    evaluator->raised |= table.record == evaluator->missing;
    return (Value){VALUE_RECORD, .record = table.record};
}

static Value call_method(Evaluator *evaluator, CodeTokens owner, CodeTokens method,
                         CodeTokens list) {
    Value object = expression_evaluate(evaluator, owner);
    Values arguments = read_list(evaluator, list);
    Value first = arguments.count ? arguments.items[0] : unknown;
    if (code_is(method, 0, "getLookupTable") && first.kind == VALUE_CONSTANT)
        return (Value){VALUE_TABLE, .text = first.text};
    if (object.kind == VALUE_TABLE)
        return call_on_table(evaluator, owner, object, method, arguments);
    if (code_is(method, 0, "getField") && first.kind == VALUE_CONSTANT)
        return field_of(evaluator, object,
                        is_digit(*first.text) ? import_format(evaluator->import, "#%s", first.text)
                                              : first.text);
    if (code_is(method, 0, "isnull isNull") && list.count == 0)
        return is_null(evaluator, object);
    evaluator->raised |= object.kind == VALUE_NULL && code_is(method, 0, "toString");
    return list.count == 0 && code_is(method, 0, "getValue toString duplicate") ? object : unknown;
}

static Value call_function(Evaluator *evaluator, CodeTokens name, CodeTokens list) {
    if (code_is(name, 0, "lookup") && list.count == 1)
        return (Value){VALUE_TABLE, .text = import_copy(evaluator->import, list.items[0])};
    Values arguments = read_list(evaluator, list);
    evaluator->raised |= code_is(name, 0, "raiseError raise_error");
    Value test = arguments.count ? is_null(evaluator, arguments.items[0]) : unknown;
    if (code_is(name, 0, "isnull isNull"))
        return test;
    if (code_is(name, 0, "nvl") && arguments.count == 2 && test.kind == VALUE_CONSTANT)
        return arguments.items[value_is(test, "true")];
    if (code_is(name, 0, "nvl") && arguments.count == 2 && arguments.items->kind == VALUE_FIELD &&
        arguments.items->record) {
        arguments.items->has_default = true;
        return arguments.items[0];
    }
    if (code_is(name, 0, "nvl2") && arguments.count == 3 && test.kind == VALUE_CONSTANT)
        return arguments.items[1 + value_is(test, "true")];
    return unknown;
}

static Value read_member(Evaluator *evaluator, CodeTokens owner, CodeTokens member) {
    const char *name = import_copy(evaluator->import, member.items[0]);
    CodeTokens call[2];
    /* CTL1 has lookup(table, key).field, which is null on a miss. */
    if (code_match(owner, "lookup ( @ , @@ )", call)) {
        Value record = ask(evaluator, import_copy(evaluator->import, call[0].items[0]),
                           read_list(evaluator, call[1]));
        return record.kind == VALUE_NULL ? null : field_of(evaluator, record, name);
    }
    if (code_match(owner, "this", NULL))
        return read_token(evaluator, member);
    Value record = expression_evaluate(evaluator, owner);
    return same(name, "*") ? record : field_of(evaluator, record, name);
}

static Value read_names(Evaluator *evaluator, CodeTokens list) {
    Value names = {.kind = VALUE_LIST};
    Values items = read_list(evaluator, list);
    FOR_EACH (item, items) {
        if (item->kind != VALUE_CONSTANT)
            return unknown;
        ADD(evaluator->import, names.names,
            is_digit(*item->text) ? import_format(evaluator->import, "#%s", item->text)
                                  : item->text);
    }
    return names;
}

static Value read_element(const Evaluator *evaluator, Slice array, Slice index) {
    size_t port;
    if (!text_to_count(index, &port))
        return unknown;
    if (evaluator->outputs && slice_is(array, evaluator->outputs))
        return (Value){VALUE_TARGET, .record = port};
    return evaluator->inputs && slice_is(array, evaluator->inputs) && port < evaluator->port_count
               ? (Value){VALUE_RECORD, .record = port}
               : unknown;
}

/* The index of the last dot of a chain such as a.b(c).d; the count if `tokens` are no chain. */
static size_t last_dot(CodeTokens tokens) {
    size_t dot = tokens.count;
    for (size_t at = code_group_end(tokens, 0); at < tokens.count;
         at = code_group_end(tokens, at)) {
        if (code_is(tokens, at, "."))
            dot = at++;
        else if (!code_is(tokens, at, "( ["))
            return tokens.count;
    }
    return dot;
}

static Value read_operand(Evaluator *evaluator, CodeTokens tokens) {
    CodeTokens parts[3];
    if (tokens.count == 1)
        return read_token(evaluator, tokens);
    if (code_match(tokens, "- @", parts) && is_digit(*parts[0].items->data))
        return constant(
            import_format(evaluator->import, "-%s", read_token(evaluator, parts[0]).text));
    if (code_match(tokens, "( DataRecord ) @@", parts) ||
        code_match(tokens, "new RecordKey ( @@ , @@ )", parts))
        return expression_evaluate(evaluator, parts[0]);
    if (code_match(tokens, "{ @@ }", parts + 1) || code_match(tokens, "new @ [ ] { @@ }", parts))
        return read_names(evaluator, parts[1]);
    if (code_match(tokens, "@ [ @ ]", parts))
        return read_element(evaluator, parts[0].items[0], parts[1].items[0]);
    if (code_match(tokens, "@ ( @@ )", parts))
        return call_function(evaluator, parts[0], parts[1]);
    size_t dot = last_dot(tokens);
    CodeTokens owner = code_part(tokens, 0, dot), last = code_part(tokens, dot + 1, tokens.count);
    if (code_match(last, "@ ( @@ )", parts))
        return call_method(evaluator, owner, parts[0], parts[1]);
    return last.count == 1 ? read_member(evaluator, owner, last) : unknown;
}

/* Only comparisons with null, and of a table's count with 0, can be decided. */
static Value compare(Evaluator *evaluator, CodeTokens left, CodeTokens sign, CodeTokens right) {
    CodeTokens call[2];
    Value equal = unknown;
    if (code_match(right, "0", NULL) && code_match(left, "lookup ( @ ) . count ( @@ )", call))
        equal = is_null(evaluator, ask(evaluator, import_copy(evaluator->import, call[0].items[0]),
                                       read_list(evaluator, call[1])));
    else if (code_match(right, "null", NULL) || code_match(left, "null", NULL))
        equal = is_null(evaluator,
                        expression_evaluate(evaluator, code_is(left, 0, "null") ? right : left));
    return code_is(sign, 0, "==") ? equal : negated(equal);
}

/* `decisive` is the value of the left side that spares the right. */
static Value read_logic(Evaluator *evaluator, CodeTokens left, CodeTokens right, bool decisive) {
    const char *word = truth(decisive).text;
    Value first = expression_evaluate(evaluator, left);
    if (value_is(first, word))
        return first;
    bool raised = evaluator->raised;
    Value second = expression_evaluate(evaluator, right);
    if (first.kind == VALUE_CONSTANT)
        return second;
    evaluator->raised = raised;
    return value_is(second, word) ? second : unknown;
}

/* In `a ? b : c`, or in `a : c`, which is c if a raises an error. */
static Value read_choice(Evaluator *evaluator, CodeTokens left, bool is_test, CodeTokens right) {
    bool raised = evaluator->raised;
    Value first = expression_evaluate(evaluator, left);
    if (!is_test) {
        bool failed = evaluator->raised && !raised;
        evaluator->raised = raised;
        return failed ? expression_evaluate(evaluator, right) : first;
    }
    CodeTokens then = code_take(&right, ":");
    if (negated(first).kind == VALUE_UNKNOWN || code_find(then, "?") < then.count)
        return unknown;
    return expression_evaluate(evaluator, value_is(first, "true") ? then : right);
}

static Value read_operation(Evaluator *evaluator, CodeTokens tokens) {
    static const char *const levels[] = {"? :", "|| or OR", "&& and AND", "== != <> >"};
    for (size_t level = 0; level < COUNT_OF(levels); level++) {
        size_t at = code_find(tokens, levels[level]);
        if (at == tokens.count)
            continue;
        CodeTokens left = code_part(tokens, 0, at), right = code_part(tokens, at + 1, tokens.count);
        if (level == 0)
            return read_choice(evaluator, left, code_is(tokens, at, "?"), right);
        return level < 3 ? read_logic(evaluator, left, right, level == 1)
                         : compare(evaluator, left, code_part(tokens, at, at + 1), right);
    }
    if (code_is(tokens, 0, "! not NOT"))
        return negated(expression_evaluate(evaluator, code_part(tokens, 1, tokens.count)));
    return read_operand(evaluator, tokens);
}

Value expression_evaluate(Evaluator *evaluator, CodeTokens tokens) {
    tokens = code_without_brackets(tokens);
    if (tokens.count == 0 || evaluator->depth == MAX_DEPTH)
        return unknown;
    evaluator->depth++;
    Value value = read_operation(evaluator, tokens);
    evaluator->depth--;
    return value;
}

static bool is_asked(const Evaluator *evaluator, const char *table) {
    for (size_t i = evaluator->port_count; i < evaluator->records->count; i++)
        if (same(evaluator->records->items[i].name, table))
            return true;
    return false;
}

void expression_find_calls(Evaluator *evaluator, CodeTokens tokens) {
    for (size_t at = 0; at + 3 < tokens.count; at++) {
        if (!code_is(tokens, at, "lookup getLookupTable") || !code_is(tokens, at + 1, "("))
            continue;
        bool is_ctl = code_is(tokens, at, "lookup"), is_old = code_is(tokens, at + 3, ",");
        Value name = is_ctl ? constant(import_copy(evaluator->import, tokens.items[at + 2]))
                            : read_token(evaluator, code_part(tokens, at + 2, at + 3));
        if (name.kind != VALUE_CONSTANT || is_asked(evaluator, name.text) ||
            (is_ctl && code_is(tokens, at + 5, "put")))
            continue;
        size_t open = is_old ? at + 1 : at + 6;
        CodeTokens list =
            code_part(tokens, is_old ? at + 4 : at + 7, code_group_end(tokens, open) - 1);
        ask(evaluator, name.text, is_ctl ? read_list(evaluator, list) : (Values){0});
        if (!is_asked(evaluator, name.text))
            ask(evaluator, name.text, (Values){0});
    }
}
