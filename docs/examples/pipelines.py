"""xmlenrich in a Scrapy item pipeline, and around an lxml tree."""
from typing import Any

import xmlenrich
from lxml import etree


class EnrichPipeline:
    """For Scrapy's ITEM_PIPELINES. Each item has a document's text or bytes under "xml"."""

    def open_spider(self, spider: object = None) -> None:
        self.stage = xmlenrich.Stage("config/countries.xml")

    def process_item(self, item: dict[str, Any], spider: object = None) -> dict[str, Any]:
        try:
            item["xml"] = self.stage.enrich(item["xml"])
        except xmlenrich.DocumentError as error:
            item["error"] = str(error)
        return item

    def close_spider(self, spider: object = None) -> None:
        self.stage.close()


def enriched(stage: xmlenrich.Stage, tree: Any) -> Any:
    """lxml may have a libxml2 of its own, so its trees go through bytes."""
    return etree.fromstring(stage.enrich(etree.tostring(tree)))


if __name__ == "__main__":
    pipeline = EnrichPipeline()
    pipeline.open_spider()
    print(pipeline.process_item({"xml": b"<feed>"})["error"])
    print(enriched(pipeline.stage, etree.parse("fixtures/feed.xml")).xpath("//@countryName"))
    pipeline.close_spider()
