"""Catalogues of translations, as gettext's .po files."""

import io
from collections.abc import Iterator
from gettext import GNUTranslations
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo

_MAKERS = {"say": None, "counted": (1, 2)}


def extract(*folders: Path) -> Catalog:
    """Return a catalogue, with no translations yet, of every message in the folders' source."""
    catalogue = Catalog(project="riskmill")
    for name, line, message in _messages_in(folders):
        catalogue.add(message, locations=[(name, line)])
    return catalogue


def compile_catalogue(catalogue: Catalog) -> GNUTranslations:
    """Return a catalogue in the form that `messages.translated_by` takes."""
    compiled = io.BytesIO()
    write_mo(compiled, catalogue)
    compiled.seek(0)
    return GNUTranslations(compiled)


def _messages_in(folders: tuple[Path, ...]) -> Iterator[tuple[str, int, str | tuple[str, ...]]]:
    for folder in folders:
        for name, line, message, *_ in extract_from_dir(folder, keywords=_MAKERS):
            yield f"{folder.name}/{name}", line, message
