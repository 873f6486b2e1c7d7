"""Download GEO records and Gene Ontology files into a cache. Nothing else uses the network."""

import os
import re
import time
from http import HTTPStatus
from pathlib import Path

import platformdirs
import requests

from trilode.io.files import is_whole_gzip, read_bytes
from trilode.io.outputs import staged_file
from trilode.model.errors import TrilodeError, about, log_info, option, suggest, warn

_GEO = "ftp.ncbi.nlm.nih.gov/geo"
_GEO_RECORD = "www.ncbi.nlm.nih.gov/geo/query/acc.cgi?targ=self&acc={}&form=text&view=full"
_GO = "current.geneontology.org"
_PLATFORM = re.compile(r"GPL[1-9]\d{0,8}", re.ASCII)
_TIMEOUT = 60
_PAUSES = (0.5, 2.0, 5.0)
"""So many seconds pass before each further try."""
ORGANISMS = {
    "arabidopsis": "ARATH-mod",
    "ecoli": "ECOLI-mod",
    "fission-yeast": "SCHPO-mod",
    "fly": "DROME-mod",
    "human": "HUMAN-uniprot",
    "mouse": "MOUSE-mod",
    "rat": "RAT-mod",
    "worm": "CAEEL-mod",
    "yeast": "YEAST-mod",
    "zebrafish": "DANRE-mod",
}


class _DownloadError(Exception):
    """The fault lies with the server or the connection, and not with the file in the cache."""


class _PassingError(_DownloadError):
    """Another try may not meet this fault."""


def fetch(name: str, *, force: bool = False) -> list[Path]:
    """Fetch the files, and list the data first. `force` downloads again what the cache holds."""
    name = name.strip()
    try:
        if re.fullmatch(r"GSE[1-9]\d{0,8}", name, re.ASCII | re.IGNORECASE):
            return _series(name.upper(), force)
        if _PLATFORM.fullmatch(name.upper()):
            return [_platform(name.upper(), force)]
        return [_download(*address(name), force)]
    except _DownloadError as error:
        raise TrilodeError(f"could not fetch {name}: {error}") from None


def address(name: str) -> tuple[str, str]:
    """Give a single file's address without the scheme, and its name in the cache."""
    upper = name.upper()
    if match := re.fullmatch(r"(GDS[1-9]\d{0,8})(_FULL)?", upper, re.ASCII):
        file = f"{match[1]}{'_full' if match[2] else ''}.soft.gz"
        return f"{_folder('datasets', match[1])}/soft/{file}", file
    if _PLATFORM.fullmatch(upper):
        return _GEO_RECORD.format(upper), f"{upper}.soft"
    if upper in ("GO", "GO-BASIC", "GO-BASIC.OBO"):
        return f"{_GO}/ontology/go-basic.obo", "go-basic.obo"
    code = ORGANISMS.get(name.lower(), name)
    if match := re.fullmatch(r"([A-Z0-9]{3,5})-(mod|uniprot)", code, re.ASCII | re.IGNORECASE):
        file = f"{match[1].upper()}-{match[2].lower()}.gaf.gz"
        return f"{_GO}/annotations/gaf/{file}", file
    choices = f"name a GDS, GSE or GPL accession, go, or one of {', '.join(ORGANISMS)}"
    raise TrilodeError(f"cannot fetch {name!r}; {suggest(name.lower(), ORGANISMS, choices)}")


def _folder(kind: str, accession: str) -> str:
    """GEO groups records by the thousand: GDS4510 lies in GDS4nnn, and GDS63 in GDSnnn."""
    return f"{_GEO}/{kind}/{accession[:3]}{accession[3:-3]}nnn/{accession}"


def _series(accession: str, force: bool) -> list[Path]:
    """Fetch a matrix for each of the series' platforms, and then those platforms."""
    from trilode.io.geo.read import platforms_of
    from trilode.io.geo.soft import Soft

    folder = f"{_folder('series', accession)}/matrix/"
    pattern = rf"{accession}(?:-GPL\d+)?_series_matrix\.txt\.gz"
    index = _download(folder, f"{accession}.index", force).read_text("utf-8", "replace")
    names = sorted(set(re.findall(pattern, index)))
    matrices = [_download(folder + name, name, force) for name in names]
    platforms = []
    for path in matrices:
        with about(path):
            soft = Soft.parse(read_bytes(path))
        platforms += platforms_of(soft) if soft.body.strip() else []
    files = list(matrices)
    for name in dict.fromkeys(platforms):
        try:
            files.append(_platform(name, force))
        except _DownloadError as error:
            warn(f"the probes will have no gene names until {name} is fetched too: {error}")
    return files


def _platform(accession: str, force: bool) -> Path:
    """GEO's download tree annotates the common platforms. Its query pages may block programs."""
    annotation = f"{accession}.annot.gz"
    record, record_name = address(accession)
    if not force and _is_whole(_cache() / record_name):
        return _cache() / record_name
    try:
        return _download(f"{_folder('platforms', accession)}/annot/{annotation}", annotation, force)
    except _DownloadError as first:
        try:
            return _download(record, record_name, force)
        except _DownloadError as second:
            raise _DownloadError(
                f"{first}. {second}. You can also save its table from GEO's page in a browser, "
                f"and give that as {option('platform')}"
            ) from None


def _cache() -> Path:
    return Path(
        os.environ.get("TRILODE_CACHE") or platformdirs.user_cache_dir("trilode")
    ).expanduser()


def _download(place: str, name: str, force: bool) -> Path:
    target = _cache() / name
    if not force and _is_whole(target):
        return target
    url = f"{os.environ.get('TRILODE_MIRROR', '').rstrip('/') or 'https:/'}/{place}"
    log_info(f"downloading {url}")
    for pause in _PAUSES:
        try:
            return _download_once(url, target)
        except _PassingError as error:
            log_info(f"{str(error).rpartition(';')[0]}; trying again")
            time.sleep(pause)
    return _download_once(url, target)


def _download_once(url: str, target: Path) -> Path:
    with staged_file(target, force=True) as scratch:
        try:
            with requests.get(url, stream=True, timeout=_TIMEOUT) as answer:
                answer.raise_for_status()
                with scratch.open("wb") as file:
                    file.writelines(answer.iter_content(2**16))
        except requests.RequestException as error:
            raise _explained(error, url) from None
        if not _is_its_kind(scratch):
            raise _DownloadError(f"{url} sent something else than that file; check the name")
        if not _is_whole(scratch):
            raise _PassingError(f"{url} was cut short; try again later")
    return target


def _explained(error: requests.RequestException, url: str) -> _DownloadError:
    if error.response is None:
        return _PassingError(f"{url} failed ({type(error).__name__}); check the connection")
    status = error.response.status_code
    advice = "check the name" if status == HTTPStatus.NOT_FOUND else "try again later"
    busy = status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS) or status >= 500
    return (_PassingError if busy else _DownloadError)(f"{url} answered {status}; {advice}")


def _is_its_kind(path: Path) -> bool:
    """A server or a proxy can answer with a page of its own, which must not enter the cache."""
    starts = {".gz": b"\x1f\x8b", ".soft": b"^", ".obo": b"format-version"}
    with path.open("rb") as file:
        start = file.read(2**16)
    if path.suffix in starts:
        return start.startswith(starts[path.suffix])
    return b"_series_matrix" in start


def _is_whole(path: Path) -> bool:
    """Tell whether the file is there to its end, as a server need not say how long it is."""
    if not path.is_file():
        return False
    if path.suffix == ".gz":
        return is_whole_gzip(path)
    content = path.read_bytes()
    if path.suffix == ".soft":
        return b"table_end" in content[-4096:].lower()
    if path.suffix == ".obo":  # The relations that its terms use are defined after them.
        defined = b"\nrelationship:" not in content or b"\n[Typedef]" in content
        return defined and content.endswith(b"\n")
    listing = content.lower()
    return b"<html" not in listing or b"</html>" in listing
