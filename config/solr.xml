<component name="tags">
  <fileName>../fixtures/tags.csv</fileName>
  <hasColumnLabels>true</hasColumnLabels>
  <ignoreCase>true</ignoreCase>
  <onMultiple>all</onMultiple>
  <targetElement>/add/doc/field[@name='sku']</targetElement>
  <writeAs element="field" nameAttribute="name">siblings</writeAs>
</component>
