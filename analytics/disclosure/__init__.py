"""What a report may show: a study's numbers with no small group among them."""
