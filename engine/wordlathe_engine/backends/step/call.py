"""What the parent asks of the step back end."""

from dataclasses import dataclass

from wordlathe_engine.sampling.request import TokenRequest


@dataclass(frozen=True)
class StepCall:
    """Each request's results depend on that request alone."""

    requests: list[TokenRequest]
    lockstep: bool = False
