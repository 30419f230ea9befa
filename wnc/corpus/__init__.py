"""The one corpus format, shared by mined, imported and crowd pairs."""
