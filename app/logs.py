"""One log format for the server and the workers."""

import logging


def configure_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s", level=logging.WARNING)
    for package in ("app", "workers"):
        logging.getLogger(package).setLevel(logging.INFO)
