<component name="sites">
  <tableFile>../fixtures/table-file/version-1.table</tableFile>
  <match>domain</match>
  <targetElement>//url</targetElement>
</component>
