<components>
  <component name="shop">
    <connectionString>Driver=SQLite3;Database=${database};NoCreat=1</connectionString>
  </component>
  <component name="statuses" subType="readOnlyAttribute" factoryName="aspire-hash-table">
    <connectionPoolName>/connections/shop</connectionPoolName>
    <sqlQuery>SELECT id, label FROM status</sqlQuery>
    <keyColumn>id</keyColumn>
    <targetElement>//order/status</targetElement>
  </component>
</components>
