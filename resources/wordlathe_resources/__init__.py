"""Icons, themes, presets and the model catalogue. Read them with importlib.resources."""
