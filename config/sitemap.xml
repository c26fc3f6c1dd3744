<component name="sections">
  <rows>
    section,changefreq,priority
    news,daily,0.9
    products,weekly,0.7
  </rows>
  <hasColumnLabels>true</hasColumnLabels>
  <keyColumn from="loc" pattern="^https?://[^/]+/([^/]+)">section</keyColumn>
  <valueMap>
    <column label="changefreq" default="yearly"/>
    <column label="priority"/>
  </valueMap>
  <targetElement>/urlset/url</targetElement>
  <writeAs>children</writeAs>
</component>
