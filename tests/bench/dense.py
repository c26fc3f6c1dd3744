"""Records that are dense in markup, in the manner of MARCXML, OpenStreetMap and PubMed.

Each function returns a record's text and the keys that its shape's path selects. Keys of the same
table also stand where the path must not select them.
"""
from workloads import rng, sku, text


def some(least, most):
    return range(rng.randint(least, most))


def marc(number):
    """The keys are in subfield a of each field 650."""
    tags = ["020", "040", "245", "260", "300", *["650" for _ in some(0, 4)],
            *rng.sample(["050", "082", "100", "250", "490", "500", "504", "651", "700", "856"], 4)]
    keys, fields = [], []
    for tag in sorted(tags):
        key = sku()
        if tag == "650":
            keys.append(key)
        cells = [("a", key), *((rng.choice("bcdvxz"), text(2)) for _ in some(0, 3))]
        fields.append(
            f'  <datafield tag="{tag}" ind1="{rng.choice(" 01")}" ind2="{rng.choice(" 04")}">\n'
            + "".join(f'    <subfield code="{code}">{cell}</subfield>\n' for code, cell in cells)
            + "  </datafield>\n")
    return ("<record>\n  <leader>00925nam a2200277 a 4500</leader>\n"
            f'  <controlfield tag="001">{number}</controlfield>\n'
            f'  <controlfield tag="005">2020{number:010d}.0</controlfield>\n'
            f'{"".join(fields)}</record>\n'), keys


def osm(number):
    """The keys are the values of the tags whose k is ref. Most nodes have no tags."""
    edit = (f'id="{10**9 + number}" version="{rng.randint(1, 12)}" '
            f'timestamp="20{rng.randint(10, 24)}-03-14T09:26:53Z" uid="{rng.randrange(10**6)}" '
            f'user="mapper{rng.randrange(999)}" changeset="{rng.randrange(10**8)}"')
    place = f'lat="{rng.uniform(50, 54):.7f}" lon="{rng.uniform(5, 14):.7f}"'
    if rng.random() < 0.7:
        return f" <node {edit} {place}/>\n", []
    names = rng.sample(["ref", "name", "highway", "surface", "source", "operator"], 3)
    values = {name: sku() for name in names}
    tags = "".join(f'  <tag k="{name}" v="{value}"/>\n' for name, value in values.items())
    keys = [values["ref"]] if "ref" in values else []
    if rng.random() < 0.5:
        return f" <node {edit} {place}>\n{tags} </node>\n", keys
    nodes = "".join(f'  <nd ref="{10**9 + rng.randrange(10**6)}"/>\n' for _ in some(2, 14))
    return f" <way {edit}>\n{nodes}{tags} </way>\n", keys


def pubmed(number):
    """The keys are the UI of each descriptor that is a major topic."""
    headings = [(sku(), rng.choice("NNY")) for _ in some(3, 12)]
    mesh = "".join(
        f'<MeshHeading><DescriptorName UI="{key}" MajorTopicYN="{major}">{text(2)}</DescriptorName>'
        + "".join(f'<QualifierName UI="{sku()}" MajorTopicYN="{rng.choice("NY")}">{text(1)}'
                  "</QualifierName>" for _ in some(0, 2))
        + "</MeshHeading>\n" for key, major in headings)
    authors = "".join(
        f'<Author ValidYN="Y"><LastName>{text(1)}</LastName><ForeName>{text(1)}</ForeName>'
        "<Initials>AB</Initials></Author>\n" for _ in some(1, 8))
    abstract = "".join(f"<Abstract><AbstractText>{text(40)} <i>{text(1)}</i> {text(30)}"
                       "</AbstractText></Abstract>\n" for _ in some(0, 1))
    return ('<PubmedArticle>\n<MedlineCitation Status="MEDLINE" Owner="NLM">\n'
            f'<PMID Version="1">{number}</PMID>\n<Article PubModel="Print">\n'
            f'<Journal><JournalIssue CitedMedium="Print"><Volume>{rng.randint(1, 99)}</Volume>'
            f"<PubDate><Year>{rng.randint(1970, 2024)}</Year><Month>Jun</Month></PubDate>"
            f"</JournalIssue><Title>{text(4)}</Title></Journal>\n"
            f"<ArticleTitle>{text(10)}</ArticleTitle>\n{abstract}"
            f'<AuthorList CompleteYN="Y">\n{authors}</AuthorList>\n<Language>eng</Language>\n'
            f"</Article>\n<MeshHeadingList>\n{mesh}</MeshHeadingList>\n</MedlineCitation>\n"
            f'<PubmedData><ArticleIdList><ArticleId IdType="pubmed">{number}</ArticleId>'
            "</ArticleIdList></PubmedData>\n</PubmedArticle>\n"
            ), [key for key, major in headings if major == "Y"]
