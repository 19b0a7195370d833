"""The `kith` command."""

import sys

import typer

from app.cli import backups, generate, keys, models, recommend, service, transfer
from app.errors import KithError
from app.kernel_cache import use_kernel_cache

cli = typer.Typer(
    help="Recommendations, expert rankings and spam verdicts for social apps.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
cli.callback(help=cli.info.help)(use_kernel_cache)
cli.command()(service.serve)
cli.command()(service.worker)
cli.command("import")(transfer.import_files)
cli.command()(transfer.export)
cli.command()(backups.backup)
cli.command()(backups.restore)
cli.command()(models.refresh)
cli.command()(models.evaluate)
cli.command()(recommend.recommend)
cli.command()(generate.generate)
cli.add_typer(keys.keys, name="keys")


def main() -> None:
    try:
        cli(prog_name="kith")
    except (KithError, OSError) as error:
        sys.exit(f"kith: {' '.join(str(error).split())}")


if __name__ == "__main__":
    main()
