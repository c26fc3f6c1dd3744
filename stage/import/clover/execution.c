#include "import/clover/execution.h"

typedef struct {
    Execution outcome;
    size_t uncertain; /* how many of the open blocks may or may not run */
    bool returned;
    CodeTokens other_port; /* a statement that sets a field of a port other than 0 */
} Machine;

static void doubt(Machine *machine, CodeTokens statement) {
    ImportContext *import = machine->outcome.interpreter.import;
    ADD(import, machine->outcome.doubts, code_shown(import, statement));
}

static void set_output(Machine *machine, CodeTokens statement, CodeValue target, CodeValue value) {
    Execution *outcome = &machine->outcome;
    if (target.record) {
        machine->other_port = statement;
        return;
    }
    /* Copying a null record empties the output. */
    if (!target.text && value.kind == VALUE_NULL && !machine->uncertain) {
        outcome->output.count = 0;
        return;
    }
    bool fits = target.text ? value.kind == VALUE_FIELD || value.kind == VALUE_NULL ||
                                  value.kind == VALUE_CONSTANT
                            : value.kind == VALUE_RECORD;
    if (!fits || machine->uncertain) {
        doubt(machine, statement);
        outcome->hides_fields |= !target.text && (!fits || value.record);
        value = (CodeValue){.kind = VALUE_UNKNOWN};
    }
    if (target.text || value.kind == VALUE_RECORD)
        ADD(outcome->interpreter.import, outcome->output,
            (NamedValue){or_else(target.text, "*"), value});
}

static void run_assignment(Machine *machine, CodeTokens statement, size_t sign) {
    Interpreter *interpreter = &machine->outcome.interpreter;
    CodeTokens left = code_part(statement, 0, sign);
    CodeValue value =
        expression_evaluate(interpreter, code_part(statement, sign + 1, statement.count));
    if (!code_is(statement, sign, "= :="))
        value = (CodeValue){.kind = VALUE_UNKNOWN};
    if (*left.items->data == '$') {
        CodeValue target = expression_field(interpreter, left.items[0], "out");
        if (target.kind == VALUE_UNKNOWN) {
            machine->outcome.hides_fields = true;
            doubt(machine, statement);
        } else {
            set_output(machine, statement, target,
                       left.count == 1 ? value : (CodeValue){.kind = VALUE_UNKNOWN});
        }
        return;
    }
    if (code_is(left, 0, "this"))
        left = code_part(left, 2, left.count);
    /* Setting a part of a variable, as in row.name = x, leaves the whole unknown. */
    bool is_part = code_is(left, 1, ".") || code_is(left, left.count - 1, "]");
    if (left.count)
        expression_assign(interpreter, left.items[is_part ? 0 : left.count - 1],
                          is_part || machine->uncertain ? (CodeValue){.kind = VALUE_UNKNOWN}
                                                        : value);
}

static void run_return(Machine *machine, CodeTokens statement) {
    CodeTokens result = code_without_brackets(code_part(statement, 1, statement.count));
    CodeValue value = expression_evaluate(&machine->outcome.interpreter, result);
    if (code_match(result, "RecordTransform . @", NULL) ||
        code_match(result, "Transform . @", NULL))
        result = code_part(result, 2, 3);
    long returned = RETURN_OK;
    bool known = true;
    if (code_match(result, "SKIP", NULL) || value_is(value, "false"))
        returned = RETURN_SKIP;
    else if (code_match(result, "STOP", NULL))
        returned = RETURN_STOP;
    else if (value.kind == VALUE_CONSTANT)
        returned = strtol(value.text, NULL, 10);
    else
        known = result.count == 0 || (result.count == 1 && code_is(result, 0, "ALL OK"));
    if (machine->uncertain || !known) {
        machine->outcome.is_conditional = true;
        doubt(machine, statement);
    }
    if (!machine->uncertain) {
        machine->outcome.returned = returned;
        machine->returned = true;
    }
}

static bool is_declaration(CodeTokens statement) {
    return statement.count > 1 && code_find(statement, "( . ++ --") == statement.count;
}

/* Whether the statement was Java's target.setValue(value). */
static bool run_set_value(Machine *machine, CodeTokens statement) {
    Interpreter *interpreter = &machine->outcome.interpreter;
    size_t at = code_find(statement, "setValue");
    CodeTokens list;
    if (at == 0 || !code_match(code_part(statement, at, statement.count), "setValue ( @@ )", &list))
        return false;
    CodeValue target = expression_evaluate(interpreter, code_part(statement, 0, at - 1));
    if (target.kind != VALUE_TARGET || !target.text)
        return false;
    set_output(machine, statement, target, expression_evaluate(interpreter, list));
    return true;
}

static void run_simple(Machine *machine, CodeTokens statement) {
    Interpreter *interpreter = &machine->outcome.interpreter;
    size_t sign = code_find(statement, "= := += -= *= /= %= ++ --");
    CodeTokens parts[2];
    if (code_is(statement, 0, "return")) {
        run_return(machine, statement);
    } else if (code_is(statement, 0, "throw")) {
        interpreter->raised = true;
    } else if (sign && sign < statement.count) {
        run_assignment(machine, statement, sign);
    } else if (code_match(statement, "copyByName ( @ , @@ )", parts) &&
               expression_field(interpreter, parts[0].items[0], "out").kind == VALUE_RECORD) {
        set_output(machine, statement, expression_field(interpreter, parts[0].items[0], "out"),
                   expression_evaluate(interpreter, parts[1]));
    } else if (!is_declaration(statement) && !run_set_value(machine, statement) &&
               !code_is(statement, 0, "import printLog printErr print_log print_err logger") &&
               expression_evaluate(interpreter, statement).kind == VALUE_UNKNOWN &&
               !interpreter->raised) {
        machine->outcome.hides_fields = true;
        doubt(machine, statement);
    }
}

static void run_all(Machine *machine, Statements statements);

static void run_block(Machine *machine, const Statement *block) {
    CodeTokens head = block->tokens;
    CodeValue test = {VALUE_CONSTANT, .text = head.count ? "" : "true"};
    if (code_is(head, 0, "if"))
        test = expression_evaluate(&machine->outcome.interpreter, code_part(head, 1, head.count));
    bool known = value_is(test, "true") || value_is(test, "false");
    machine->uncertain += !known;
    if (!value_is(test, "false"))
        run_all(machine, block->body);
    if (!value_is(test, "true"))
        run_all(machine, block->otherwise);
    machine->uncertain -= !known;
}

static void run_all(Machine *machine, Statements statements) {
    Interpreter *interpreter = &machine->outcome.interpreter;
    FOR_EACH (each, statements) {
        const Statement *statement = *each;
        if (machine->returned || interpreter->raised)
            return;
        if (statement->has_body)
            run_block(machine, statement);
        else
            run_simple(machine, statement->tokens);
        if (interpreter->raised && machine->uncertain) {
            interpreter->raised = false;
            machine->outcome.is_conditional = true;
            doubt(machine, statement->tokens);
        }
    }
}

/* The functions and the fields of the code: of its class, in Java. */
static Statements members_of(const Code *code) {
    FOR_EACH (statement, code->statements)
        if (code_find((*statement)->tokens, "class") < (*statement)->tokens.count)
            return (*statement)->body;
    return code->statements;
}

static const Statement *find_function(const Code *code, const char *name) {
    Statements members = members_of(code);
    FOR_EACH (member, members) {
        size_t open = code_find((*member)->tokens, "(");
        if ((*member)->has_body && open > 1 && code_is((*member)->tokens, open - 1, name))
            return *member;
    }
    return NULL;
}

/* Java's init methods open the tables. A constant that they leave may change with each record. */
static void prepare(Machine *machine, const Code *code) {
    Statements members = members_of(code);
    FOR_EACH (member, members)
        if (!(*member)->has_body)
            run_simple(machine, (*member)->tokens);
    static const char *const names[] = {"init", "preExecute"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const Statement *function = find_function(code, names[i]);
        machine->returned = machine->outcome.interpreter.raised = false;
        if (function)
            run_all(machine, function->body);
    }
    Interpreter interpreter = machine->outcome.interpreter;
    FOR_EACH (variable, interpreter.variables)
        if (variable->value.kind != VALUE_TABLE && variable->value.kind != VALUE_LIST)
            variable->value = (CodeValue){.kind = VALUE_UNKNOWN};
    interpreter.raised = false;
    interpreter.called.count = 0;
    *machine = (Machine){.outcome.interpreter = interpreter};
}

static void run_function(Machine *machine, const Statement *function) {
    Interpreter *interpreter = &machine->outcome.interpreter;
    CodeTokens head = function->tokens, names[3];
    if (code_match(code_part(head, code_find(head, "("), head.count),
                   "( DataRecord [ ] @ , DataRecord [ ] @ ) @@", names)) {
        interpreter->inputs = import_copy(interpreter->import, names[0].items[0]);
        interpreter->outputs = import_copy(interpreter->import, names[1].items[0]);
    }
    run_all(machine, function->body);
}

/* Functions other than these two are not followed, so what they put out is not known. */
static void check_functions(Machine *machine, const Code *code, const Statement *transform,
                            const Statement *handler) {
    Statements members = members_of(code);
    FOR_EACH (each, members) {
        const Statement *function = *each;
        if (!function->has_body || function == transform || function == handler ||
            (!transform && !code_is(function->tokens, 0, "function")) || !function->tokens.count)
            continue;
        size_t open =
            (size_t)(function->tokens.items - code->tokens.items) + function->tokens.count;
        bool sets_fields = !transform;
        for (size_t at = open, end = code_group_end(code->tokens, open); at < end; at++)
            sets_fields |=
                code_is(code->tokens, at, "setValue copyByName copyByPosition") ||
                (*code->tokens.items[at].data == '$' && code_is(code->tokens, at + 1, "= :="));
        machine->outcome.hides_fields |= sets_fields;
        if (sets_fields)
            doubt(machine, function->tokens);
    }
    if (!transform && code->is_java) {
        machine->outcome.hides_fields = true;
        doubt(machine, VECTOR_LAST(code->statements)->tokens);
    }
}

Execution execution_run(ImportContext *import, const Code *code, InputRecords *records,
                        size_t port_count, size_t missing) {
    Machine machine = {.outcome.interpreter = {import, records, port_count, .missing = missing}};
    Execution *outcome = &machine.outcome;
    const Statement *transform = find_function(code, "transform"),
                    *handler = find_function(code, "transformOnError");
    if (transform) {
        prepare(&machine, code);
        run_function(&machine, transform);
    } else {
        run_all(&machine, code->statements);
    }
    if (outcome->interpreter.raised && handler) {
        outcome->interpreter.raised = machine.returned = false;
        run_function(&machine, handler);
    }
    outcome->raised = outcome->interpreter.raised;
    check_functions(&machine, code, transform, handler);
    if (machine.other_port.count && outcome->returned == RETURN_OK)
        doubt(&machine, machine.other_port);
    return *outcome;
}
