#include "support/job.h"

#define SOURCE "<fileName>${table}</fileName><hasColumnLabels>true</hasColumnLabels>"

static const Slice document = {"<k>7</k>", 8}, enriched = {"<k name=\"Oak\">7</k>", 19};

Test(config, faults_in_a_lookup) {
    static const char *const cases[][2] = {
        {"", "targetElement"},
        {"<target>//k</target>", "<targetElement>"},
        {TARGET("//k") "<valueMap><colum label='a'/></valueMap>", "<column>"},
        {TARGET("//k") "<valueMap><column lable='a'/></valueMap>", "nearest known is label"},
        {TARGET("//k") "<onExisting>ignore</onExisting>", "replace, keep, fail"},
        {TARGET("//k") "<initialSize>many</initialSize>", "whole number"},
        {TARGET("//k") "<separator>,,</separator>", "one character"},
        {TARGET("//k") "<fileName>x</fileName>", "twice"},
        {TARGET("//k") "<sqlQuery>x</sqlQuery>", "both fileName and sqlQuery"},
        {TARGET("//k") "<metadataMap><map from='name' to='a b'/></metadataMap>", "'a b'"},
        {TARGET("//k") "<namespace prefix='' uri='u'/>", "prefix"},
        {TARGET("${no.such.property}"), "\"property\" no.such.property="},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal((JobSpec){.lookup = cases[i][0]}, cases[i][1]);
}

Test(config, an_error_has_its_place) {
    Job job;
    cr_assert_not(job_open(&job, (JobSpec){.lookup = "\n\n" TARGET("//k[")}));
    cr_expect_eq(job.error.code, XMLENRICH_ERROR_CONFIG);
    cr_expect_str_eq(job.error.file, "c.xml");
    cr_expect_eq(job.error.line, 4);
    job_close(&job);
}

Test(config, as_aspire_writes_it) {
    JobSpec spec = {
        .config = "<application><components>"
                  "<component name='x' factoryName='aspire-groovy'><script/></component>"
                  "<component enable='false'><nonsense/></component>"
                  "<component subType='readOnlyAttribute' factoryName='aspire-hash-table'>"
                  "<config><debug>true</debug><initialSize>5</initialSize>"
                  "<initializeFromSQL>false</initializeFromSQL><sqlQuery>${unset}</sqlQuery>" SOURCE
                      TARGET("k") "</config></component></components></application>"};
    expect_output(spec, document, enriched);
    expect_warning(spec, document, "aspire-groovy");
}

Test(config, a_property_is_only_text) {
    expect_output(
        (JobSpec){.lookup = TARGET("${path}"), .options = {"property", "path=k[.<8][.!='${x}']"}},
        document, enriched);
}

#define POOLED                                                                                     \
    "<component><sqlQuery>select 7, 'Oak' as name</sqlQuery>"                                      \
    "<connectionPoolName>/a/db</connectionPoolName>" TARGET("k") "</component>"

Test(config, connections) {
    expect_refusal((JobSpec){.config = POOLED}, "\"connection\" 'db=");
    JobSpec spec = {.config = "<components>" POOLED "<component name='db' factoryName='aspire-rdb'>"
                              "<jdbcUrl>jdbc:x</jdbcUrl></component></components>"};
    expect_refusal(spec, "jdbcUrl");
    spec.options[0] = "connection";
    spec.options[1] = "db=Driver=SQLite3;Database=:memory:";
    expect_output(spec, document, enriched);
}

Test(config, a_query_for_each_key_names_the_last_keys_comparison) {
    JobSpec spec = {.config = "<component><sqlQuery>select ?, ?</sqlQuery>"
                              "<connectionString>x</connectionString>"
                              "<keyColumn ignoreCase='true'>a</keyColumn>"
                              "<keyColumn tablePattern='.'>b</keyColumn>"
                              "<targetElement>k</targetElement></component>"};
    expect_refusal(spec, "tablePattern does not go with");
}

Test(config, bad_options) {
    expect_refusal((JobSpec){.options = {"colour", "red"}}, "unknown option");
    expect_refusal((JobSpec){.options = {"limit", "width=3"}}, "unknown limit");
    expect_refusal((JobSpec){.options = {"limit", "depth=0"}}, "above 0");
    expect_refusal((JobSpec){.options = {"input-encoding", "runes"}}, "runes");
}
