"""A report as one HTML file that needs no network, with its tables and figures beside it.

page = Page("Audit of my-voices", "Four models on 50 folds.")
page.section("Models")
page.text("Each model is compared with its null.")
page.table(table)
page.figure("nulls", figure, "Scores on true and permuted labels.")
page.save(out)    # out/index.html, out/tables/*.csv|tex|md, out/figures/*.svg|pdf
"""

import base64
from collections.abc import Iterable, Mapping
from pathlib import Path

lazy from matplotlib.figure import Figure

from earbench.loaders.outputs import output_folder
from earbench.report.escaping import slug
from earbench.report.html import environment
from earbench.report.tables import Table
lazy from earbench.report.figures import figure_bytes


class Page:
    """Sections of text, tables and figures. All text is plain text, never markup."""

    def __init__(self, title: str, lead: str = "", facts: Mapping[str, str] | None = None) -> None:
        self.title, self.lead, self.facts = title, lead, facts or {}
        self.files: dict[str, str | bytes] = {}  # saved beside the page, by relative path
        self._blocks: list[tuple[str, object]] = []

    def section(self, title: str) -> None:
        """Start a section, which the table of contents lists."""
        self._blocks.append(("section", title))

    def subsection(self, title: str) -> None:
        """Add a smaller heading."""
        self._blocks.append(("subsection", title))

    def text(self, paragraph: str) -> None:
        """Add a paragraph."""
        self._blocks.append(("text", paragraph))

    def notice(self, paragraph: str) -> None:
        """Add a paragraph that must not be missed, such as that the data is synthetic."""
        self._blocks.append(("notice", paragraph))

    def bullets(self, items: Iterable[str]) -> None:
        """Add a list."""
        self._blocks.append(("bullets", list(items)))

    def code(self, text: str) -> None:
        """Add a command or other preformatted text."""
        self._blocks.append(("code", text))

    def table(self, table: Table, *, folded: bool = False) -> None:
        """Add a table. A `folded` one opens on a click, which suits long ones."""
        self._blocks.append(("folded" if folded else "table", table))
        stem = f"tables/{slug(table.name)}"
        self.files[f"{stem}.csv"] = table.to_csv()
        self.files[f"{stem}.tex"] = table.to_latex()
        self.files[f"{stem}.md"] = table.to_markdown()

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Add a matplotlib figure."""
        svg = figure_bytes(figure, "svg")
        self.files[f"figures/{slug(name)}.svg"] = svg
        self.files[f"figures/{slug(name)}.pdf"] = figure_bytes(figure, "pdf")
        self._blocks.append(("figure", (base64.b64encode(svg).decode(), caption)))

    def to_html(self) -> str:
        """The whole page, figures and style included."""
        template = environment().get_template("report/page.html")
        return template.render(page=self, blocks=self._blocks)

    def save(self, folder: Path, name: str = "index.html") -> Path:
        """Write the page and its files into `folder`, in place of an earlier page's."""
        with output_folder(folder, prune=True, seal=name, kind="report") as output:
            for relative, content in (self.files | {name: self.to_html()}).items():
                output.write(relative, content)
        return folder / name
