"""The libraries that run models, behind one interface."""
