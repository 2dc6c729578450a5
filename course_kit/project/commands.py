"""The commands for an agent of one's own, and their options."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import AsJson

app = typer.Typer()

Target = Annotated[
    str,
    typer.Argument(
        metavar="APP",
        help="assistant, weather, ledger, or MODULE:NAME for your own Agent or function that opens a conversation.",
    ),
]
XRay = Annotated[bool, typer.Option("--xray", help="Show what each turn sends to the model.")]


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the project goes.")],
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="URL", help="Where it installs the course from.", show_default="as you did"),
    ] = None,
) -> None:
    """Start a project of your own: an agent, its tests, evaluation cases and CI. No file is written over."""
    from .new import new as write_project

    print(write_project(folder, source))


@app.command()
def chat(
    name: Target,
    as_json: AsJson = False,
    file: Annotated[Path | None, typer.Option(help="Keep your own ledger in this file.", show_default=False)] = None,
    xray: XRay = False,
) -> None:
    """Chat in the terminal, one message a line. /new starts again, and /undo takes back the ledger's last entry."""
    from .chat.start import chat as run

    run(name, as_json, file, xray)


@app.command()
def serve(
    name: Target,
    host: Annotated[str, typer.Option(help="Any but a loopback address needs a token, or --user.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes that share the port and the database.")] = 1,
    db: Annotated[
        str | None,
        typer.Option(metavar="URL", help="As in postgresql+asyncpg://user@host/name.", show_default="conversations.db"),
    ] = None,
    user: Annotated[
        str | None,
        typer.Option(metavar="MODULE:NAME", help="Your FastAPI dependency for who is signed in.", show_default=False),
    ] = None,
    xray: XRay = False,
    rate: Annotated[
        int | None, typer.Option(min=1, help="The most messages a minute from one person.", show_default="120")
    ] = None,
    max_messages: Annotated[
        int | None, typer.Option(min=1, help="The most messages in one conversation.", show_default="500")
    ] = None,
) -> None:
    """Run an agent as a web service, with a chat page, until Ctrl-C."""
    from .service.app import Service
    from .service.serve import serve as run

    run(Service(name, user, xray, rate or Service.rate, max_messages or Service.max_messages), host, port, workers, db)


@app.command()
def xray(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A cassette, or a lesson's recordings.")],
    out: Annotated[Path | None, typer.Option(help="The page to write.", show_default="FILE, ending in .html")] = None,
) -> None:
    """Turn a cassette into a web page that shows each request and its reply."""
    from .xray.cassette_page import write_page

    print(write_page(file, out))
