"""The tags that an author may give a cell."""

NEEDS = {  # Those that mark what a browser cannot run, and what each stands for.
    "needs-process": "starts another program",
    "needs-socket": "runs a server",
    "needs-threads": "needs threads",
}
TAGS = ("claim", "raises-exception", *NEEDS)
