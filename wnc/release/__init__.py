"""What happens to a finished corpus: reports, releases, import and export."""
