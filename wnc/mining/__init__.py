"""From a revision to sentence pairs."""
