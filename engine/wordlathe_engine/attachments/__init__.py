"""Documents in a chat: reading them, and choosing what the model gets to see."""
