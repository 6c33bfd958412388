"""Fill the weights folder with what a profile needs."""

from __future__ import annotations

import http.client
import io
import logging
import shutil
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from cic_local.config import LlmSettings, ModelSource, Profile
from cic_local.errors import CicError
from cic_local.models import hub, provenance, store

log = logging.getLogger(__name__)

SPACY_VERSION = "3.8.0"
_SPACY_RELEASE = f"{store.SPACY_MODEL}-{SPACY_VERSION}"
SPACY_URL = (
    f"https://github.com/explosion/spacy-models/releases/download/{_SPACY_RELEASE}/{_SPACY_RELEASE}-py3-none-any.whl"
)
_SPACY_TIMEOUT_SECONDS = 5


def fetch(profile: Profile, weights: Path) -> None:
    """Get the profile's missing models. With none missing, nothing is written and the network is not used.

    spaCy's pipeline is optional, so it is tried along with a model, and its absence alone starts no download.
    """
    try:
        if _present(profile, weights):
            return
        (weights / ".partial").mkdir(parents=True, exist_ok=True)
        with FileLock(weights / ".partial" / "lock"):
            if not store.find_vision(profile.vision, weights):
                _fetch_vision(profile.vision, weights)
            if not store.find_llm(profile.llm, weights):
                _fetch_llm(profile.llm, weights)
            if not store.spacy_path(weights):
                _fetch_spacy(weights)
    except OSError as error:
        raise CicError(
            f"Cannot store models in {weights}: {error.strerror or error}. Put that right, or choose another --weights"
        ) from None


def _present(profile: Profile, weights: Path) -> bool:
    # Both are looked up, so that a mistake in either is reported before a long download.
    return all([store.find_vision(profile.vision, weights), store.find_llm(profile.llm, weights)])


@contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    """A place to build the folder in. It takes the folder's name only once it is whole."""
    if folder.exists() and any(folder.iterdir()) and not (folder / provenance.FILE_NAME).exists():
        raise CicError(f"{folder} holds files but not a whole model: complete it, or move it away and fetch again")
    stage = folder.parent / ".partial" / folder.name
    stage.mkdir(exist_ok=True)
    yield stage
    if folder.exists():
        shutil.rmtree(folder)
    stage.rename(folder)


def _fetch_vision(source: ModelSource, weights: Path) -> None:
    log.info("Fetching %s into %s", source.model, weights)
    with _staged(store.model_folder(source, weights)) as stage:
        commit, files = hub.list_files(source)
        hub.download(source, commit, hub.safetensors_files(source, files), stage)
        provenance.record(stage, source.model, commit)


def _fetch_llm(source: LlmSettings, weights: Path) -> None:
    with _staged(store.model_folder(source, weights)) as stage:
        if local := store.local_path(source):
            commit = None
            _convert(local, stage / f"{local.name}-Q8_0.gguf")
        else:
            log.info("Fetching %s into %s", source.model, weights)
            commit = _download_llm(source, stage)
        provenance.record(stage, source.model, commit)


def _download_llm(source: LlmSettings, stage: Path) -> str | None:
    commit, files = hub.list_files(source)
    ggufs = [name for name in files if name.endswith(".gguf")]
    if source.file in ggufs:
        hub.download(source, commit, [source.file], stage)
    elif source.file or (ggufs and not any(name.endswith(".safetensors") for name in files)):
        choices = ", ".join(ggufs) or "it has none, so leave `file` out"
        raise CicError(f"Set `file` under [llm] in the profile to a GGUF file of {source.model} ({choices})")
    else:
        from cic_local.models.convert import check_convertible

        needed = hub.safetensors_files(source, files)
        raw = stage / "safetensors"
        # The small files show whether the model converts, before gigabytes are downloaded.
        hub.download(source, commit, [name for name in needed if not name.endswith(".safetensors")], stage / "small")
        check_convertible(stage / "small", source.model)
        shutil.rmtree(stage / "small")
        hub.download(source, commit, needed, raw)
        _convert(raw, stage / f"{Path(source.model).name}-Q8_0.gguf")
        for notice in (*raw.glob("README*"), *raw.glob("LICENSE*")):
            notice.replace(stage / notice.name)
        shutil.rmtree(raw)
    return commit


def _convert(folder: Path, target: Path) -> None:
    from cic_local.models.convert import convert

    log.info("Converting the language model to %s", target.name)
    convert(folder, target)


def _fetch_spacy(weights: Path) -> None:
    prefix = f"{store.SPACY_MODEL}/{_SPACY_RELEASE}/"
    try:
        with urllib.request.urlopen(SPACY_URL, timeout=_SPACY_TIMEOUT_SECONDS) as response:
            wheel = zipfile.ZipFile(io.BytesIO(response.read()))
        wheel.getinfo(f"{prefix}config.cfg")
        if damaged := wheel.testzip():
            raise zipfile.BadZipFile(f"{damaged} is damaged")
    except (OSError, http.client.HTTPException, zipfile.BadZipFile, KeyError) as error:
        log.warning(
            "Could not get spaCy's %s from GitHub (%s), so spaCy's rule matcher will serve. To add it: "
            "python -m spacy download %s",
            store.SPACY_MODEL,
            getattr(error, "reason", error),
            store.SPACY_MODEL,
        )
        return
    with _staged(weights / store.SPACY_MODEL) as stage:
        for member in wheel.infolist():
            if member.filename.startswith(prefix) and not member.is_dir():
                member.filename = member.filename.removeprefix(prefix)
                wheel.extract(member, stage)
        provenance.record(stage, SPACY_URL, SPACY_VERSION)
    log.info("Fetched spaCy's %s", store.SPACY_MODEL)
