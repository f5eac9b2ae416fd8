"""The hardware model against measurements on silicon: `teesim reproduce validation`.

It imports no other check's folder.
"""

from teesim.analysis.claims.subject import Subject
from teesim.analysis.validation.silicon.page import render
from teesim.analysis.validation.silicon.parts import Part

SUBJECT = Subject("validation", Part, {"accuracy.md": render})
