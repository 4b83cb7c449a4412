"""Result in, Plotly figure out, as a plain dict. Shared by the pages and the report."""
