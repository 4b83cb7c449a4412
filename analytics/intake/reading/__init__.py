"""From the cells of a table to numbers, levels, dates and follow-up."""
