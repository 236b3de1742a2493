from . import account, hub
from .catalogue import STARTER, CatalogueEntry, read_catalogue
from .convert.quality import Quality
from .library import InstalledModel, Library, Unfinished
from .model import Model, Precision, short_name
from .pace import Pace
from .plan import InstallPlan
from .recommendation import is_quick, recommended, tokens_per_s
from .reference import HubReference, parse_reference
from .relocation import relocate
from .sizes import format_bytes, free_disk

__all__ = [
    "STARTER",
    "CatalogueEntry",
    "HubReference",
    "InstallPlan",
    "InstalledModel",
    "Library",
    "Model",
    "Pace",
    "Precision",
    "Quality",
    "Unfinished",
    "account",
    "format_bytes",
    "free_disk",
    "hub",
    "is_quick",
    "parse_reference",
    "read_catalogue",
    "recommended",
    "relocate",
    "short_name",
    "tokens_per_s",
]
