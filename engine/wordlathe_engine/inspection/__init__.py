"""Looking into a text: its tokens, how likely the model finds it, and how the model groups its words."""
