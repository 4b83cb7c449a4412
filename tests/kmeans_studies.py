"""A small simulated register, stored with its k-means stage."""

from analytics.examples.listing import register_example
from analytics.intake.reading.table import Table
from analytics.studies.creation import create_study
from analytics.studies.spec import with_value
from analytics.studies.stages import run_stages


def small_register(path, stages=("kmeans",)):
    """The study, and the table that it was made from."""
    frame, spec = register_example(1200)
    spec = with_value(spec, ("kmeans",), {"gap_references": 3, "bootstraps": 3})
    study = create_study(path, "Register", Table(frame), spec)
    run_stages(study, stages)
    return study, frame
