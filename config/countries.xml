<component name="countries">
  <fileName>../fixtures/countries.csv</fileName>
  <hasColumnLabels>true</hasColumnLabels>
  <keyColumn>code</keyColumn>
  <valueMap>
    <column label="name"/>
    <column label="region"/>
  </valueMap>
  <metadataMap>
    <map from="name" to="countryName"/>
  </metadataMap>
  <targetElement>/feed/doc/country</targetElement>
</component>
