"""Help > Diagnostics."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QWidget

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.theme import code_font
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.widgets.basics import button, copy_to_clipboard, named
from wordlathe_app.desktop.widgets.dialogs import dialog
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.diagnostics import Diagnosis, diagnose
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.tasks import LoadedModel


def show_diagnostics(parent: QWidget, workbench: Workbench) -> QDialog:
    banner = Banner()
    view = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Report")
    view.setFont(code_font())
    view.setMinimumSize(780, 400)
    copy = button("Copy", lambda: copy_to_clipboard(view.toPlainText()), icon="copy")
    copy.setEnabled(False)
    window = dialog(parent, "Diagnostics", banner, view)
    window.findChildren(QDialogButtonBox)[0].addButton(copy, QDialogButtonBox.ButtonRole.ActionRole)

    def show(diagnosis: Diagnosis) -> None:
        view.setPlainText(diagnosis.text() + _in_use(workbench.models.loaded))
        copy.setEnabled(True)
        if diagnosis.problems:
            banner.show_error(WordlatheError(diagnosis.problems[0]))
        else:
            banner.show_notice("No problem was found. This report stays here unless you copy it.")

    job = Job(
        "library",
        lambda cancel: diagnose(workbench.models.engine.library, cancel),
        lambda reports: banner.show_progress("", reports[-1], window.reject),
        show,
        banner.show_error,
    )
    window.finished.connect(lambda: job.drop())
    workbench.bridge.start(job)
    return window


def _in_use(loaded: LoadedModel | None) -> str:
    if loaded is None:
        return ""
    summary = f"{loaded.model.name} on {loaded.device.upper()}, in {loaded.compute_type}"
    return "".join(f"{'Loaded':14}{line}\n" for line in (summary, *loaded.notes))
