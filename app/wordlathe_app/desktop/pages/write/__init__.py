"""The Write page: an editor whose text the model continues."""
