<component name="codes">
  <rows>
    NO,NOR
    KR,KOR
  </rows>
  <onMultiple>fail</onMultiple>
  <targetElement>//country</targetElement>
  <writeAs>text</writeAs>
</component>
