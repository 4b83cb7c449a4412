"""Runs in release 0.2.0: a pickled cohort and its splits in, held-out concordances out."""

import json
import pickle
import sys
from dataclasses import replace

from analytics.hierarchy.settings import HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy

cohort, splits = pickle.load(sys.stdin.buffer)
found = []
for held_out in splits:
    hierarchy = fit_hierarchy(replace(cohort, held_out=held_out), HierarchySettings()).rule(None)
    cuts = [7, 29, hierarchy.suggested - 1]
    found.append(hierarchy.held_out_concordance.take(cuts, mode="clip").tolist())
print(json.dumps(found))
