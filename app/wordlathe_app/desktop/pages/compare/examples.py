"""What a newcomer can try with one click."""

from importlib.resources import files
from pathlib import Path

from wordlathe_app.desktop.pages.compare.draft import Draft

TEMPERATURES = Draft(["The best thing about living by the sea is"])
_SHOWN = {
    "The screen goes white when I tap Share.": "bug",
    "I cannot sign in to my account.": "login",
    "My order has not been shipped yet.": "delivery",
    "You took too much money this month.": "billing",
}
_INSTRUCTION, _QUESTION = (
    "Sort support tickets into billing, bug, delivery or login.",
    "Ticket: {ticket}\nTopic:",
)
_ANSWERED = (f"{_QUESTION.format(ticket=ticket)} {topic}" for ticket, topic in _SHOWN.items())
TICKETS = Draft(["\n\n".join([_INSTRUCTION, *shown, _QUESTION]) for shown in ((), _ANSWERED)], axes=[])
TICKETS_FILE = Path(str(files("wordlathe_resources") / "examples" / "tickets.csv"))
