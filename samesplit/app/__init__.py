"""Starts the Streamlit page in `page.py`, on loopback and with usage statistics off."""

from pathlib import Path

from samesplit.app.loading import stored_models
from samesplit.extras import require


def serve(sources: tuple[Path, ...], host: str, port: int) -> None:
    stored_models(sources)  # a wrong path or a damaged file is an error here, not in the browser
    # Streamlit asks outside servers for this machine's addresses whenever a page of another origin
    # knocks, and has no setting against that.
    addresses = require("streamlit.net_util", "app")
    vars(addresses).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    settings = {
        "server.address": host,
        "server.port": port,
        "server.headless": "true",
        "server.fileWatcherType": "none",
        "browser.serverAddress": host,
        "browser.gatherUsageStats": "false",
        "client.toolbarMode": "minimal",
        "theme.primaryColor": "#0072b2",
    }
    flags = [f"--{name}={value}" for name, value in settings.items()]
    page = str(Path(__file__).with_name("page.py"))
    require("streamlit.web.cli", "app").main(["run", page, *flags, "--", *map(str, sources)])
