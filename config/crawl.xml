<component name="sites">
  <fileName>../fixtures/crawl/sites.csv</fileName>
  <hasColumnLabels>true</hasColumnLabels>
  <keyColumn>host</keyColumn>
  <match>domain</match>
  <targetElement>//a/@href</targetElement>
  <metadataMap>
    <map from="publisher" to="data-publisher"/>
    <map from="kind" to="data-kind"/>
  </metadataMap>
</component>
