"""Topics of articles and tenure of editors, for section 2.1 of the paper."""
