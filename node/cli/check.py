from functools import partial

import typer

from models.errors import InputError
from node.cli.terminal import Config, output, printable


def check(config: Config) -> None:
    """Validate the configuration, load the bundles and echo each peer. Exits 1 if any fails."""
    from node import checks
    from node.configuration.loading import load_settings
    from node.delivering.sending import PeerError

    settings = load_settings(config)
    output.print(printable(f"ok    configuration: {config}"))
    steps = {
        "storage": checks.storage,
        "listener": checks.listener,
        "broker": checks.broker,
        "bundles": checks.bundles,
        "peers": checks.any_peers,
    }
    steps |= {f"peer {peer.ae_title}": partial(checks.peer, peer) for peer in settings.peers}
    any_failed = False
    for name, step in steps.items():
        try:
            output.print(printable(f"ok    {name}: {step(settings)}"))
        except (InputError, PeerError) as error:
            output.print(printable(f"FAIL  {name}: {error}"), style="red")
            any_failed = True
    raise typer.Exit(int(any_failed))
