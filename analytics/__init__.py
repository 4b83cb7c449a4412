"""Everything that is computed. Knows nothing of Dash, Plotly or Flask."""
