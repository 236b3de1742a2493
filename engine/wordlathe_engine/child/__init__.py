"""Child processes, for work that can crash, cannot be interrupted or needs its memory given back.

Plain subprocesses rather than `multiprocessing`: they take their own environment, never import the caller's
main module again, and leave no helper process behind.
"""

from wordlathe_engine.child.link import serve
from wordlathe_engine.child.parent import CHILD_FLAG, Child, ChildDied, run_in_child

__all__ = ["CHILD_FLAG", "Child", "ChildDied", "run_in_child", "serve"]
