"""Running prompts under several settings, and measuring what changes."""
