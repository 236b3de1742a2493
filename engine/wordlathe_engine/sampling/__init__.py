"""How tokens are chosen, as functions of logits. The back ends draw with them, and the lens explains."""
