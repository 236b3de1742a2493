from engine.models.fixtures import hub, library

__all__ = ["hub", "library"]
