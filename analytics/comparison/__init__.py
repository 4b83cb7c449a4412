"""How well the subgroups predict beside other models, and whether they would appear again."""
