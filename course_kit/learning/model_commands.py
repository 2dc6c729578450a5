"""`course model`: fetch, serve, stop and remove the built-in model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from course_model import weights
from course_wire import env_file
from course_wire.errors import CourseError
from course_wire.installation import command
from course_wire.providers.builtin import as_course_errors

if TYPE_CHECKING:
    from course_model.server.discovery import Address

app = typer.Typer(help="Fetch, serve, stop or remove the built-in model.", no_args_is_help=True)


@app.command()
@as_course_errors()
def pull(
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Copy the model from this file, with no network.")
    ] = None,
    sha256: Annotated[
        str | None, typer.Option(help="The checksum that FILE must have, if not the one that the course knows.")
    ] = None,
    embeddings: Annotated[bool, typer.Option("--embeddings", help="Fetch only the two small search models.")] = False,
) -> None:
    """Download the model and convert it. If it is interrupted, run it again: it carries on."""
    from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TimeRemainingColumn

    from course_model import engine_check, installer
    from course_model.download import resources
    from course_model.download.hub import checksum
    from course_model.search.files import EMBEDDER, RERANKER

    if embeddings:
        if source or sha256:
            raise CourseError(f"--from and --sha256 do not go with --embeddings. Copy the folders to {weights.home()}")
        typer.echo(f"The embedding model is ready: {EMBEDDER.fetch()}")
        typer.echo(f"The reranker is ready: {RERANKER.fetch()}")
        return
    engine_check.check_engine()
    older = weights.home() / weights.EIGHT_BITS.name
    if not (source or weights.is_downloaded() or older.is_file()):
        kept = weights.gigabytes(weights.MODEL.size)
        typer.echo(f"{weights.NAME}: {weights.DOWNLOAD_SIZE} to download, for a model of {kept}.")
    bars: dict[str, TaskID] = {}
    with Progress("{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn()) as progress:

        def report(stage: str, done: int, total: int) -> None:
            if stage not in bars:
                bars[stage] = progress.add_task(stage, total=total, completed=done)
            progress.update(bars[stage], completed=done)

        installer.pull(report, source, sha256)
    typer.echo(f"The model is ready: {weights.model_file()}\nSHA-256: {checksum(weights.model_file())}")
    if source is None:
        typer.echo(f"The embedding model is ready: {EMBEDDER.fetch()}")
    elif not EMBEDDER.copy_from(source.expanduser().parent):
        typer.echo(f"The folder {EMBEDDER.folder.name} is not beside that file, so tools are chosen less well.")
    if source and RERANKER.copy_from(source.expanduser().parent):
        typer.echo(f"The reranker is ready: {RERANKER.folder}")
    if older.is_file():
        typer.echo(f"Only an older copy of the course needs {older}. If you have none, you can delete it.")
    if warning := resources.memory_warning():
        typer.echo(warning)


@app.command()
@as_course_errors()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8080,
    host: Annotated[str, typer.Option(help="0.0.0.0 shares it with the network, and needs a key.")] = "127.0.0.1",
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="Let this site's pages use the model. It needs a key. May be repeated."),
    ] = None,
) -> None:
    """Serve the model as an OpenAI-compatible endpoint, until Ctrl-C. COURSE_API_KEY, if set, is its key."""
    from course_model.server import launcher, process
    from course_model.server.request_checks import origin_of
    from course_wire.settings import load_settings

    key, origins = env_file.credential("COURSE_API_KEY"), [origin_of(url) for url in allow_origin or ()]
    if origins and not key:
        raise CourseError(
            "--allow-origin needs a key, or anyone who opens that site could use this computer's model. "
            "Set COURSE_API_KEY to a long secret, and give it to your class."
        )
    gguf = launcher.choose_model(load_settings().gguf)

    def announce(address: "Address") -> None:
        typer.echo(f"Serving {gguf.name} at {address.base_url}")
        if host in ("0.0.0.0", "::"):
            typer.echo(f"Other computers can reach it at this computer's network address, on port {address.port}.")
        if key:
            typer.echo("Requests must carry COURSE_API_KEY as their key.")
        else:
            typer.echo("It has no key: any program on this computer can use it, though web pages cannot.")
            typer.echo("To require a key, set COURSE_API_KEY.")
        for origin in origins:
            typer.echo(f"Pages of {origin} may use it.")
        typer.echo(f"Stop it with Ctrl-C, or with: {command('model stop')}")

    try:
        process.serve(gguf, host, port, key, announce, origins=origins)
    except KeyboardInterrupt:
        typer.echo("Stopped the model server.")


@app.command()
@as_course_errors()
def stop() -> None:
    """Stop the model server, which frees its memory. It starts again when it is needed."""
    from course_model.server import launcher

    typer.echo("Stopped the model server." if launcher.stop() else "No model server is running.")


@app.command()
@as_course_errors()
def remove() -> None:
    """Delete the models and any unfinished download. The lessons still run, from their recordings."""
    from course_model import installer

    freed = installer.remove()
    typer.echo(
        f"Removed the model, which freed {weights.gigabytes(freed)}." if freed else "There is no model to remove."
    )
