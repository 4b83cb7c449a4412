"""What may leave the building: a study's numbers with no small group among them."""
