"""axe-core, which looks for what would keep someone from using a page, such as faint text or a nameless control."""

from course_kit.authoring.npm_packages import npm_package

_RUN = """async (within) => {
    // JupyterLab's body has no height, so axe-core would take everything in it to be hidden, and find nothing.
    if (!document.body.offsetHeight) document.body.style.height = "100vh";
    await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
    return (await axe.run(within ?? document, { resultTypes: ["violations"] })).violations;
}"""


def serious_findings(page, within=None):
    """A line for each serious or critical finding in Playwright's `page`, or in the parts that a selector names."""
    if not page.evaluate("'axe' in window"):
        page.evaluate((npm_package("axe-core") / "axe.min.js").read_text(encoding="utf-8"))
    return [
        f"{rule['id']}: {node['html'][:120]}: {' '.join(node['failureSummary'].split())}"
        for rule in page.evaluate(_RUN, within)
        for node in rule["nodes"]
        if node["impact"] in ("serious", "critical")
    ]
