#include "import/clover/expression.h"

#include "base/text.h"
#include "import/clover/properties.h"

enum { MAX_DEPTH = 100, MAX_RECORDS = 500 };

static const CodeValue unknown = {.kind = VALUE_UNKNOWN}, null = {.kind = VALUE_NULL};

static CodeValue constant(const char *text) {
    return (CodeValue){VALUE_CONSTANT, .text = text};
}

static CodeValue truth(bool flag) {
    return constant(flag ? "true" : "false");
}

bool value_is(CodeValue value, const char *constant) {
    return value.kind == VALUE_CONSTANT && same(value.text, constant);
}

bool values_equal(CodeValue one, CodeValue other) {
    return one.kind == other.kind && one.record == other.record &&
           same(or_else(one.text, ""), or_else(other.text, ""));
}

static CodeValue negated(CodeValue value) {
    return value_is(value, "true") || value_is(value, "false") ? truth(value_is(value, "false"))
                                                               : unknown;
}

CodeValue expression_field(const Interpreter *interpreter, Slice token, const char *side) {
    Names parts =
        import_split(interpreter->import, import_copy(interpreter->import, token), "${}.");
    size_t first = parts.count > 1 && same(parts.items[0], side), port = 0;
    if (*token.data != '$' || parts.count == 0 || parts.count - first > 2 ||
        (token.data[1] == '{' && !first))
        return unknown;
    const char *record = parts.count > 1 ? parts.items[first] : "0";
    bool is_input = same(side, "in");
    if (!text_to_count(slice_of(record), &port) && is_input)
        while (port < interpreter->port_count &&
               !same(interpreter->records->items[port].name, record))
            port++;
    if (is_input && port >= interpreter->port_count)
        return unknown;
    if (same(VECTOR_LAST(parts), "*") || (first && parts.count == 2))
        return (CodeValue){VALUE_RECORD, .record = port};
    return is_input && port && port == interpreter->missing
               ? null
               : (CodeValue){VALUE_FIELD, port, .text = VECTOR_LAST(parts)};
}

static NamedValue *find_variable(const Interpreter *interpreter, Slice name) {
    FOR_EACH (variable, interpreter->variables)
        if (slice_is(name, variable->name))
            return variable;
    return NULL;
}

void expression_assign(Interpreter *interpreter, Slice variable, CodeValue value) {
    NamedValue *binding = find_variable(interpreter, variable);
    if (binding)
        binding->value = value;
    else
        ADD(interpreter->import, interpreter->variables,
            (NamedValue){import_copy(interpreter->import, variable), value});
}

static CodeValue read_token(Interpreter *interpreter, CodeTokens tokens) {
    ImportContext *import = interpreter->import;
    Slice token = tokens.items[0];
    if (*token.data == '$')
        return expression_field(interpreter, token, "in");
    if (strchr("\"'", *token.data) && !slice_starts(token, SLICE("\"\"\""))) {
        const char *text = import_copy(import, (Slice){token.data + 1, token.size - 2});
        return strstr(text, "${") ? unknown : constant(properties_unescape(import, text, false));
    }
    if (is_digit(*token.data))
        token.size -= strchr("LlDd", slice_end(token)[-1]) != NULL;
    if (is_digit(*token.data) || code_is(tokens, 0, "true false"))
        return constant(import_copy(import, token));
    const NamedValue *variable = find_variable(interpreter, token);
    return slice_is(token, "null") ? null : variable ? variable->value : unknown;
}

static CodeValues read_list(Interpreter *interpreter, CodeTokens tokens) {
    CodeValues values = {0};
    while (tokens.count)
        ADD(interpreter->import, values, expression_evaluate(interpreter, code_take(&tokens, ",")));
    return values;
}

static bool is_call(const InputRecord *record, const char *table, CodeValues keys) {
    bool equal = same(record->name, table) && record->keys.count == keys.count;
    for (size_t i = 0; equal && i < keys.count; i++)
        equal = values_equal(record->keys.items[i], keys.items[i]);
    return equal;
}

static CodeValue ask(Interpreter *interpreter, const char *table, CodeValues keys) {
    InputRecords *records = interpreter->records;
    size_t index = interpreter->port_count;
    /* A key from a record that is missing is null, but the call is the same one. */
    FOR_EACH (key, keys)
        if (key->kind == VALUE_NULL)
            return unknown;
    while (index < records->count && !is_call(&records->items[index], table, keys))
        index++;
    if (index == MAX_RECORDS)
        return unknown;
    if (index == records->count)
        ADD(interpreter->import, *records, (InputRecord){table, .keys = keys});
    ADD(interpreter->import, interpreter->called, index);
    return index == interpreter->missing ? null : (CodeValue){VALUE_RECORD, .record = index};
}

static CodeValue is_null(const Interpreter *interpreter, CodeValue value) {
    if (value.kind == VALUE_FIELD)
        return names_have(interpreter->records->items[value.record].filled, value.text)
                   ? truth(false)
                   : unknown;
    /* Whether a port's missing record is null, or has null fields, depends on the version. */
    if (value.kind == VALUE_UNKNOWN ||
        (value.kind == VALUE_RECORD && value.record && value.record == interpreter->missing))
        return unknown;
    return truth(value.kind == VALUE_NULL);
}

static CodeValue field_of(Interpreter *interpreter, CodeValue record, const char *name) {
    interpreter->raised |= record.kind == VALUE_NULL;
    if (record.kind == VALUE_TARGET)
        return (CodeValue){VALUE_TARGET, record.record, .text = name};
    if (record.kind != VALUE_RECORD)
        return unknown;
    return record.record && record.record == interpreter->missing
               ? null
               : (CodeValue){VALUE_FIELD, record.record, .text = name};
}

/* Java's Lookup.seek, which leaves what it found in the Lookup. */
static CodeValue seek(Interpreter *interpreter, CodeTokens variable, CodeValue lookup,
                      CodeValue input) {
    CodeValues keys = {0};
    FOR_EACH (name, lookup.names)
        ADD(interpreter->import, keys,
            input.kind == VALUE_RECORD ? field_of(interpreter, input, *name) : unknown);
    CodeValue found = ask(interpreter, lookup.text, keys);
    lookup.record = found.kind == VALUE_NULL ? interpreter->missing : found.record;
    if (variable.count == 1)
        expression_assign(interpreter, variable.items[0], lookup);
    return null;
}

static CodeValue call_on_table(Interpreter *interpreter, CodeTokens owner, CodeValue table,
                               CodeTokens method, CodeValues arguments) {
    CodeValue first = arguments.count ? arguments.items[0] : unknown;
    if (code_is(method, 0, "get"))
        return ask(interpreter, table.text, arguments);
    if (code_is(method, 0, "createLookup"))
        return (CodeValue){VALUE_TABLE, .text = table.text, .names = first.names};
    if (code_is(method, 0, "seek"))
        return seek(interpreter, owner, table, first);
    if (code_is(method, 0, "count"))
        return ask(interpreter, table.text, arguments).kind == VALUE_NULL ? constant("0") : unknown;
    if (table.record && code_is(method, 0, "hasNext"))
        return truth(table.record != interpreter->missing);
    if (!table.record || !code_is(method, 0, "next"))
        return unknown;
    interpreter->raised |= table.record == interpreter->missing;
    return (CodeValue){VALUE_RECORD, .record = table.record};
}

static CodeValue call_method(Interpreter *interpreter, CodeTokens owner, CodeTokens method,
                             CodeTokens list) {
    CodeValue object = expression_evaluate(interpreter, owner);
    CodeValues arguments = read_list(interpreter, list);
    CodeValue first = arguments.count ? arguments.items[0] : unknown;
    if (code_is(method, 0, "getLookupTable") && first.kind == VALUE_CONSTANT)
        return (CodeValue){VALUE_TABLE, .text = first.text};
    if (object.kind == VALUE_TABLE)
        return call_on_table(interpreter, owner, object, method, arguments);
    if (code_is(method, 0, "getField") && first.kind == VALUE_CONSTANT)
        return field_of(interpreter, object,
                        is_digit(*first.text)
                            ? import_format(interpreter->import, "#%s", first.text)
                            : first.text);
    if (code_is(method, 0, "isnull isNull") && list.count == 0)
        return is_null(interpreter, object);
    interpreter->raised |= object.kind == VALUE_NULL && code_is(method, 0, "toString");
    return list.count == 0 && code_is(method, 0, "getValue toString duplicate") ? object : unknown;
}

static CodeValue call_function(Interpreter *interpreter, CodeTokens name, CodeTokens list) {
    if (code_is(name, 0, "lookup") && list.count == 1)
        return (CodeValue){VALUE_TABLE, .text = import_copy(interpreter->import, list.items[0])};
    CodeValues arguments = read_list(interpreter, list);
    interpreter->raised |= code_is(name, 0, "raiseError raise_error");
    CodeValue test = arguments.count ? is_null(interpreter, arguments.items[0]) : unknown;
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

static CodeValue read_member(Interpreter *interpreter, CodeTokens owner, CodeTokens member) {
    const char *name = import_copy(interpreter->import, member.items[0]);
    CodeTokens call[2];
    /* CTL1 has lookup(table, key).field, which is null on a miss. */
    if (code_match(owner, "lookup ( @ , @@ )", call)) {
        CodeValue record = ask(interpreter, import_copy(interpreter->import, call[0].items[0]),
                               read_list(interpreter, call[1]));
        return record.kind == VALUE_NULL ? null : field_of(interpreter, record, name);
    }
    if (code_match(owner, "this", NULL))
        return read_token(interpreter, member);
    CodeValue record = expression_evaluate(interpreter, owner);
    return same(name, "*") ? record : field_of(interpreter, record, name);
}

static CodeValue read_names(Interpreter *interpreter, CodeTokens list) {
    CodeValue names = {.kind = VALUE_LIST};
    CodeValues items = read_list(interpreter, list);
    FOR_EACH (item, items) {
        if (item->kind != VALUE_CONSTANT)
            return unknown;
        ADD(interpreter->import, names.names,
            is_digit(*item->text) ? import_format(interpreter->import, "#%s", item->text)
                                  : item->text);
    }
    return names;
}

static CodeValue read_element(const Interpreter *interpreter, Slice array, Slice index) {
    size_t port;
    if (!text_to_count(index, &port))
        return unknown;
    if (interpreter->outputs && slice_is(array, interpreter->outputs))
        return (CodeValue){VALUE_TARGET, .record = port};
    return interpreter->inputs && slice_is(array, interpreter->inputs) &&
                   port < interpreter->port_count
               ? (CodeValue){VALUE_RECORD, .record = port}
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

static CodeValue read_operand(Interpreter *interpreter, CodeTokens tokens) {
    CodeTokens parts[3];
    if (tokens.count == 1)
        return read_token(interpreter, tokens);
    if (code_match(tokens, "- @", parts) && is_digit(*parts[0].items->data))
        return constant(
            import_format(interpreter->import, "-%s", read_token(interpreter, parts[0]).text));
    if (code_match(tokens, "( DataRecord ) @@", parts) ||
        code_match(tokens, "new RecordKey ( @@ , @@ )", parts))
        return expression_evaluate(interpreter, parts[0]);
    if (code_match(tokens, "{ @@ }", parts + 1) || code_match(tokens, "new @ [ ] { @@ }", parts))
        return read_names(interpreter, parts[1]);
    if (code_match(tokens, "@ [ @ ]", parts))
        return read_element(interpreter, parts[0].items[0], parts[1].items[0]);
    if (code_match(tokens, "@ ( @@ )", parts))
        return call_function(interpreter, parts[0], parts[1]);
    size_t dot = last_dot(tokens);
    CodeTokens owner = code_part(tokens, 0, dot), last = code_part(tokens, dot + 1, tokens.count);
    if (code_match(last, "@ ( @@ )", parts))
        return call_method(interpreter, owner, parts[0], parts[1]);
    return last.count == 1 ? read_member(interpreter, owner, last) : unknown;
}

/* Only comparisons with null, and of a table's count with 0, can be decided. */
static CodeValue compare(Interpreter *interpreter, CodeTokens left, CodeTokens sign,
                         CodeTokens right) {
    CodeTokens call[2];
    CodeValue equal = unknown;
    if (code_match(right, "0", NULL) && code_match(left, "lookup ( @ ) . count ( @@ )", call))
        equal = is_null(interpreter,
                        ask(interpreter, import_copy(interpreter->import, call[0].items[0]),
                            read_list(interpreter, call[1])));
    else if (code_match(right, "null", NULL) || code_match(left, "null", NULL))
        equal = is_null(interpreter,
                        expression_evaluate(interpreter, code_is(left, 0, "null") ? right : left));
    return code_is(sign, 0, "==") ? equal : negated(equal);
}

/* `decisive` is the value of the left side that spares the right. */
static CodeValue read_logic(Interpreter *interpreter, CodeTokens left, CodeTokens right,
                            bool decisive) {
    const char *word = truth(decisive).text;
    CodeValue first = expression_evaluate(interpreter, left);
    if (value_is(first, word))
        return first;
    bool raised = interpreter->raised;
    CodeValue second = expression_evaluate(interpreter, right);
    if (first.kind == VALUE_CONSTANT)
        return second;
    interpreter->raised = raised;
    return value_is(second, word) ? second : unknown;
}

/* In `a ? b : c`, or in `a : c`, which is c if a raises an error. */
static CodeValue read_choice(Interpreter *interpreter, CodeTokens left, bool is_test,
                             CodeTokens right) {
    bool raised = interpreter->raised;
    CodeValue first = expression_evaluate(interpreter, left);
    if (!is_test) {
        bool failed = interpreter->raised && !raised;
        interpreter->raised = raised;
        return failed ? expression_evaluate(interpreter, right) : first;
    }
    CodeTokens then = code_take(&right, ":");
    if (negated(first).kind == VALUE_UNKNOWN || code_find(then, "?") < then.count)
        return unknown;
    return expression_evaluate(interpreter, value_is(first, "true") ? then : right);
}

static CodeValue read_operation(Interpreter *interpreter, CodeTokens tokens) {
    static const char *const levels[] = {"? :", "|| or OR", "&& and AND", "== != <> >"};
    for (size_t level = 0; level < COUNT_OF(levels); level++) {
        size_t at = code_find(tokens, levels[level]);
        if (at == tokens.count)
            continue;
        CodeTokens left = code_part(tokens, 0, at), right = code_part(tokens, at + 1, tokens.count);
        if (level == 0)
            return read_choice(interpreter, left, code_is(tokens, at, "?"), right);
        return level < 3 ? read_logic(interpreter, left, right, level == 1)
                         : compare(interpreter, left, code_part(tokens, at, at + 1), right);
    }
    if (code_is(tokens, 0, "! not NOT"))
        return negated(expression_evaluate(interpreter, code_part(tokens, 1, tokens.count)));
    return read_operand(interpreter, tokens);
}

CodeValue expression_evaluate(Interpreter *interpreter, CodeTokens tokens) {
    tokens = code_without_brackets(tokens);
    if (tokens.count == 0 || interpreter->depth == MAX_DEPTH)
        return unknown;
    interpreter->depth++;
    CodeValue value = read_operation(interpreter, tokens);
    interpreter->depth--;
    return value;
}

static bool is_asked(const Interpreter *interpreter, const char *table) {
    for (size_t i = interpreter->port_count; i < interpreter->records->count; i++)
        if (same(interpreter->records->items[i].name, table))
            return true;
    return false;
}

void expression_find_calls(Interpreter *interpreter, CodeTokens tokens) {
    for (size_t at = 0; at + 3 < tokens.count; at++) {
        if (!code_is(tokens, at, "lookup getLookupTable") || !code_is(tokens, at + 1, "("))
            continue;
        bool is_ctl = code_is(tokens, at, "lookup"), is_old = code_is(tokens, at + 3, ",");
        CodeValue name = is_ctl ? constant(import_copy(interpreter->import, tokens.items[at + 2]))
                                : read_token(interpreter, code_part(tokens, at + 2, at + 3));
        if (name.kind != VALUE_CONSTANT || is_asked(interpreter, name.text) ||
            (is_ctl && code_is(tokens, at + 5, "put")))
            continue;
        size_t open = is_old ? at + 1 : at + 6;
        CodeTokens list =
            code_part(tokens, is_old ? at + 4 : at + 7, code_group_end(tokens, open) - 1);
        ask(interpreter, name.text, is_ctl ? read_list(interpreter, list) : (CodeValues){0});
        if (!is_asked(interpreter, name.text))
            ask(interpreter, name.text, (CodeValues){0});
    }
}
