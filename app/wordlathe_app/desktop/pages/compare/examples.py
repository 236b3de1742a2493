"""What a newcomer can try with one click."""

from importlib.resources import files
from pathlib import Path

from wordlathe_app.desktop.pages.compare.draft import Draft

TEMPERATURES = Draft(["The best thing about living by the sea is"])
TICKETS = Draft(
    [
        "Which team should get this ticket: billing, bug, delivery or login?\n\n{ticket}",
        "Ticket: {ticket}\n\nIs it about billing, a bug, a delivery or a login? Answer with one word.",
    ],
    chat=True,
    axes=[],
)
TICKETS_FILE = Path(str(files("wordlathe_resources") / "examples" / "tickets.csv"))
