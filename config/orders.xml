<component name="prices">
  <fileName>../fixtures/prices.csv</fileName>
  <hasColumnLabels>true</hasColumnLabels>
  <keyColumn from="../@shop">shop</keyColumn>
  <keyColumn from="item" type="number">item</keyColumn>
  <targetElement>/orders/order/line</targetElement>
  <recordElement>/orders/order</recordElement>
  <onMiss>reject</onMiss>
</component>
