"""Reading revisions: from dumps and from the API."""
