<components>
  <component name="fixed field">
    <xmlSource fileName="../fixtures/languages.xml" rows="/languages/language">
      <column label="code" select="@code"/><column label="language" select="name"/>
    </xmlSource>
    <keyColumn pattern="^.{35}(...)">code</keyColumn>
    <targetElement>//controlfield[@tag='008']</targetElement>
  </component>
  <component name="translated from">
    <xmlSource fileName="../fixtures/languages.xml" rows="/languages/language">
      <column label="code" select="@code"/><column label="language" select="name"/>
    </xmlSource>
    <targetElement>//datafield[@tag='041']/subfield[@code='h']</targetElement>
  </component>
</components>
