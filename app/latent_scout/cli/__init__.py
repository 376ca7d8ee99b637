"""The `latent-scout` command. Each subcommand is a module with `configure` and `run`."""

import argparse
import sys
from importlib import import_module
from importlib.metadata import version

from latent_scout.errors import ScoutError

COMMANDS = {
    "serve": "run the service",
    "demo": "see it save decodes on a small trained generator",
    "evaluate": "compare sampling methods on a generator",
    "report": "write a study's report as one HTML file",
    "studies": "list the studies",
    "export": "write a study's samples, or a whole store, to a file",
    "import": "read an export into a server or a store",
    "delete": "delete studies, by name",
    "prune": "delete studies that have been idle for a while",
    "compact": "give a store's unused space back to the disk",
    "pgpse": "train parallel explorers with marginal coverage credit",
}


def main(argv: list[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="latent-scout", description="Find more strategies with fewer decodes."
    )
    parser.add_argument("--version", action="version", version=version("latent-scout"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, so that each one starts quickly.
        if argv[:1] == [name]:
            module = import_module(f"{__name__}.{name}_command")
            module.configure(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    try:
        args.run(args)
    except (ScoutError, OSError) as error:
        sys.exit(f"latent-scout: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
