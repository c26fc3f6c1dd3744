<component name="sites">
  <fileName>../fixtures/crawl/sites.csv</fileName>
  <hasColumnLabels>true</hasColumnLabels>
  <keyColumn>host</keyColumn>
  <targetElement>/doc/host</targetElement>
</component>
