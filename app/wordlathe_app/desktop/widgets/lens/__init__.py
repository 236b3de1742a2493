"""The token lens: how likely each token was, what else could have come, and branching from there."""
